// Preloaded by slow_storage.py, it makes the reading of each FLAC file wait once, as on network storage.
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int open(const char* path, int flags, ...) {
  if (strstr(path, ".flac")) usleep(MICROSECONDS);
  return openat(AT_FDCWD, path, flags, 0666);
}
