/* Calls with which a program confines itself. */
#ifndef MW_HOOKS_CONFINE_H
#define MW_HOOKS_CONFINE_H

/*
 * Bracket a call that needs the process to have one thread, or that drops rights the drain thread must not
 * keep. `loses_folder`: the recording's path may be out of reach afterwards.
 */
bool mw_confine_begin(bool loses_folder);
void mw_confine_end(bool begun);
/* Before a seccomp filter goes in, which may kill the process for any call of ours. */
void mw_confine_for_good(void);

#endif
