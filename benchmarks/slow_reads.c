// Preloaded by slow_storage.py, it makes each read of a file wait, as on network storage.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int descriptor, void* target, size_t count, off_t offset) {
  usleep(MICROSECONDS);
  return syscall(SYS_pread64, descriptor, target, count, offset);
}
