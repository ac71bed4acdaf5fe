/* Tells in advance when the loader will not preload into a program. A library that is loaded speaks for
 * itself. */
#ifndef MW_OBSTACLE_H
#define MW_OBSTACLE_H

/* "FILE: cause; remedy" as a new string, or nullptr. A script is judged by its interpreter. */
char *mw_preload_obstacle(const char *path);

#endif
