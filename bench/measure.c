/* measure LOG TIMES COMMAND...: runs the command that many times, and writes to LOG its CPU time in all, in
 * microseconds, and its peak memory in kilobytes. Exits as the last run did. time(1) counts only hundredths. */
#define _DEFAULT_SOURCE
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

extern char** environ;

static long microseconds(struct timeval time) { return time.tv_sec * 1000000 + time.tv_usec; }

int main(int count, char** words) {
  enum { kCannotRun = 127 };
  int status = 0;
  if (count < 4) return kCannotRun;
  for (long left = strtol(words[2], NULL, 10); left > 0 && status == 0; --left) {
    pid_t child = 0;
    if (posix_spawnp(&child, words[3], NULL, NULL, words + 3, environ) != 0) return kCannotRun;
    waitpid(child, &status, 0);
  }
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  FILE* log = fopen(words[1], "w");
  if (log == NULL) return kCannotRun;
  fprintf(log, "%ld %ld\n", microseconds(usage.ru_utime) + microseconds(usage.ru_stime), usage.ru_maxrss);
  fclose(log);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
