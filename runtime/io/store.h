// Object stores, as the rest of the runtime sees them. runtime/remote implements this, and only some jobs link it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace usql::rt {

class Input;
struct JobOptions;

struct StoredObject {
  std::string key;
  uint64_t size = 0;
  std::string version;  // The ETag, in quotes.
  int64_t created = 0;  // In seconds since 1970, as is `modified`.
  int64_t modified = 0;
};

// A bucket or container. Any thread may call it.
class Store {
 public:
  virtual ~Store() = default;

  // Nothing if there is no such object. A missing bucket is an error.
  virtual std::optional<StoredObject> examine(const std::string& key) = 0;
  // Visits the objects whose keys start with `prefix`; unless `deep`, only those with no further slash.
  virtual void list(const std::string& prefix, bool deep, const std::function<void(StoredObject)>& visit) = 0;
};

// The objects that one scan reads, in the order in which it will want them.
class StoreScan {
 public:
  virtual ~StoreScan() = default;

  // Returns the object's number.
  virtual size_t add(Store& store, StoredObject object) = 0;
  // Reading `in_order` fetches ahead, into the next objects too.
  virtual std::unique_ptr<Input> open(size_t number, bool in_order) = 0;
};

// The new content of one object. One thread at a time may write.
class Upload {
 public:
  virtual ~Upload() = default;
  virtual void write(std::string_view bytes) = 0;
};

// All that a job writes to stores. Nothing is visible before publish().
class Uploads {
 public:
  virtual ~Uploads() = default;

  virtual Upload& add(Store& store, std::string key, std::string path) = 0;
  // Sends the remaining bytes and waits for them.
  virtual void prepare() = 0;
  virtual void publish() = 0;
  // Asks the stores to drop what is not published. Other threads may still be writing.
  virtual void discard() noexcept = 0;
};

class Network {
 public:
  // `name` is as "s3://bucket" or "wasb://box@account". Sends nothing; throws if the environment does not lead there.
  virtual Store& store(const std::string& name) = 0;
  virtual std::shared_ptr<StoreScan> begin_scan(const JobOptions& options) = 0;
  virtual std::unique_ptr<Uploads> begin_uploads(const JobOptions& options) = 0;

 protected:
  ~Network() = default;
};

// The function's address is null in a job that was linked without it.
extern "C" [[gnu::weak]] Network* usql_network();

}  // namespace usql::rt
