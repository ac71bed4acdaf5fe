/* The output options of `diff` and `check`, and the formats that they choose from. */
#ifndef MW_DELIVERY_H
#define MW_DELIVERY_H

#include "cli/command.h"

#include <jansson.h>

struct mw_delivery {
    char *format;
    char **paths;
};

#define MW_DELIVERY_OPTIONS(delivery)                                                                        \
    { "format", 'f', 0, G_OPTION_ARG_FILENAME, &(delivery).format, "text, json, markdown, junit or html",    \
      "NAME" },                                                                                              \
        { "output",                                                                                          \
          'o',                                                                                               \
          0,                                                                                                 \
          G_OPTION_ARG_FILENAME_ARRAY,                                                                       \
          &(delivery).paths,                                                                                 \
          "write here, in the format of its extension; may be repeated",                                     \
          "FILE" }

#define MW_VERDICT_EXIT_HELP "Exit status: 0 pass, 1 regression, 2 error, 3 too little data to say.\n"

void mw_delivery_clear(struct mw_delivery *delivery);

typedef struct mw_delivery mw_delivery;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mw_delivery, mw_delivery_clear)

/* Writes the verdict wherever the options say, and returns the command's exit status. */
int mw_deliver(const struct mw_delivery *delivery, const json_t *verdict, GError **error);

#endif
