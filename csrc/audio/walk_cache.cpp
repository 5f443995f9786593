#include "audio/walk_cache.h"

#include <pthread.h>
#include <sys/stat.h>

#include <filesystem>
#include <list>
#include <map>
#include <mutex>
#include <optional>

namespace tdx::audio {
namespace {

// Device, inode, size, and the times of the last write and the last change.
using Version = std::array<int64_t, 5>;

std::optional<Version> version_of(const Source& source, const std::string& path) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0 || status.st_size != source.size()) return std::nullopt;
  std::error_code ignored;
  const auto written = std::filesystem::last_write_time(path, ignored).time_since_epoch();
  return Version{static_cast<int64_t>(status.st_dev), static_cast<int64_t>(status.st_ino), status.st_size,
                 static_cast<int64_t>(written.count()), status.st_ctime};
}

// It forgets the file that was used longest ago.
class Cache {
 public:
  // Never destroyed, since workers may outlive static destructors.
  static Cache& instance() {
    static Cache* const cache = new Cache;
    return *cache;
  }

  std::optional<Walk> find(const Version& version) {
    const std::lock_guard lock(mutex_);
    const auto found = places_.find(version);
    if (found == places_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second;
  }

  void add(const Version& version, const Walk& walk) {
    constexpr size_t kMostBytes = 128 << 20;
    const std::lock_guard lock(mutex_);
    if (places_.contains(version)) return;
    places_[version] = entries_.emplace(entries_.begin(), version, walk);
    bytes_ += bytes_of(walk);
    while (bytes_ > kMostBytes) {
      bytes_ -= bytes_of(entries_.back().second);
      places_.erase(entries_.back().first);
      entries_.pop_back();
    }
  }

  static void lock() { instance().mutex_.lock(); }
  static void unlock() { instance().mutex_.unlock(); }

 private:
  using Entries = std::list<std::pair<Version, Walk>>;

  static size_t bytes_of(const Walk& walk) {
    constexpr size_t kBookkeeping = 256;
    return kBookkeeping + walk.offsets.size() * sizeof(int64_t);
  }

  std::mutex mutex_;
  Entries entries_;
  std::map<Version, Entries::iterator> places_;
  size_t bytes_ = 0;
};

[[maybe_unused]] const int kIsFreeAfterFork = pthread_atfork(Cache::lock, Cache::unlock, Cache::unlock);

}  // namespace

Walk walk_once(const Source& source, const std::string& path, const std::function<Walk()>& walk) {
  if (path.empty() || source.size() < kLongFile) return walk();
  const std::optional<Version> version = version_of(source, path);
  if (!version) return walk();
  if (std::optional<Walk> known = Cache::instance().find(*version)) return std::move(*known);
  Walk found = walk();
  Cache::instance().add(*version, found);
  return found;
}

}  // namespace tdx::audio
