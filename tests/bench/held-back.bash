# Workloads like those of tests/cli/packaged.bash. Do not profile or tune on them: they check that the rest are typical.
# shellcheck shell=bash disable=SC2016

make_water_box() {
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spc.itp"' '[ system ]' water '[ molecules ]' >water.top
    printf '%s\n' "nsteps = $((SCALE * 80))" 'dt = 0.001' 'coulombtype = PME' >water.mdp
    gmx solvate -cs spc216 -box 4 -o water.gro -p water.top && gmx grompp -f water.mdp -c water.gro -p water.top -o water.tpr
}

run_gromacs() {
    [[ -e water.tpr ]] || make_water_box
    GMX_MAXBACKUP=-1 "${RUN[@]}" gmx mdrun -deffnm water -ntmpi 1 -ntomp 2 -notunepme
}

run_povray() {
    echo 'camera { location <0, 2, -6> look_at 0 } light_source { <5, 9, -9> 1 area_light x, z, 4, 4 }
        plane { y, -1 pigment { checker rgb 0, rgb 1 } }
        #for (I, 0, 400) sphere { <sin(I) * I / 90, cos(I * 3), cos(I) * I / 90>, 0.2 finish { reflection 0.4 } } #end' >scene.pov
    "${RUN[@]}" povray scene.pov "+W$((SCALE * 160))" "+H$((SCALE * 120))" +WT2 -D -F
}

run_ffmpeg() {
    "${RUN[@]}" ffmpeg -nostdin -v error -f lavfi -i "testsrc2=s=1280x720:d=$SCALE" -threads 2 -c:v libx264 -f crc -
}

run_php() {
    "${RUN[@]}" php -d memory_limit=1G -r 'for ($round = 0; $round < $argv[1] * 2; $round++) { $rows = [];
        for ($i = 0; $i < 200000; $i++) $rows["key" . $i * 7919 % 150001] = [$i, dechex($i)];
        ksort($rows); echo strlen(json_encode($rows)), "\n"; }' "$SCALE"
}

run_lua() {
    "${RUN[@]}" lua5.4 -e "for round = 1, $SCALE do local rows = {}
        for i = 1, 100000 do rows[i] = { key = i * 7919 % 100003, text = 'row ' .. i } end
        table.sort(rows, function(a, b) return a.key < b.key end) print(rows[1].text) end"
}
