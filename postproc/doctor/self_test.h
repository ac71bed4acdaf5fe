#ifndef MW_SELF_TEST_H
#define MW_SELF_TEST_H

#include "doctor/examine.h"

/* Compares a thorough examination with the known answer, printing a line for each check. */
bool mw_self_test_judge(const struct mw_examination *examination);

#endif
