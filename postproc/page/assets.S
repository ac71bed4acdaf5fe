/* The page's style and script, as C strings. The scripts share one scope, and main.js runs last. */
    .section .rodata
    .globl mw_page_style, mw_page_script
    .hidden mw_page_style, mw_page_script

mw_page_style:
    .incbin "postproc/page/page.css"
    .byte 0

mw_page_script:
    .incbin "postproc/page/elements.js"
    .incbin "postproc/page/figures.js"
    .incbin "postproc/page/charts.js"
    .incbin "postproc/page/source.js"
    .incbin "postproc/page/browser.js"
    .incbin "postproc/page/report.js"
    .incbin "postproc/page/verdict.js"
    .incbin "postproc/page/main.js"
    .byte 0

    .section .note.GNU-stack, "", %progbits
