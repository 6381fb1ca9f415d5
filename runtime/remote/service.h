// What S3 and Azure Blob storage have in common: retries, messages, ranged reads and the steps of an upload.
#pragma once

#include "runtime/io/store.h"
#include "runtime/remote/http.h"

namespace pugi {
class xml_document;
}

namespace usql::rt::remote {

// An object on its way up.
struct Pending {
  std::string key;
  std::string name;       // Random, and so this job's own.
  std::string upload_id;  // What the store calls it, if anything.
  // One for each part, in order. An empty object has none.
  std::vector<std::string> receipts;
};

class Service : public Store {
 public:
  std::optional<StoredObject> examine(const std::string& key) final;
  // Gives `receive` these bytes of that version of the object, once and in order, however often a connection drops.
  void fetch(const StoredObject& object, uint64_t offset, uint64_t size, const std::atomic<bool>& is_cancelled,
             const std::function<void(std::string_view)>& receive);
  // Finds a missing bucket or wrong credentials before a job does its work. Leave to write alone is enough.
  void check_access();

  virtual void begin_upload(Pending& upload) = 0;
  // `request` has the body. Parts count from 0. Returns the receipt.
  virtual std::string put_part(const Pending& upload, size_t number, Request request) = 0;
  virtual void complete_upload(const Pending& upload) = 0;
  virtual void abort_upload(const Pending& upload) = 0;

 protected:
  // The names of environment variables, for messages.
  struct Variables {
    std::string credentials;
    std::string endpoint;
  };

  Service(std::string name, Variables variables, std::string ca_bundle)
      : name_(std::move(name)), variables_(std::move(variables)), http_(std::move(ca_bundle)) {}

  // Adds the date and the signature, and returns the URL.
  virtual std::string authorize(Request& request) const = 0;
  // For a listing of one key at most.
  virtual Request probe() const = 0;

  Response send_once(Request request, int patience);
  // Tries again, with growing pauses, while the failure may pass. `renew` may change the request before each attempt.
  Response send(Request request, const std::function<void(Request&)>& renew = {});
  // Likewise, but throws unless it succeeds.
  Response demand(const Request& request, std::string_view action);
  void demand_xml(const Request& request, std::string_view action, const char* root, pugi::xml_document& document);
  [[noreturn]] void refuse(const std::string& key, std::string_view action, const Response& response) const;
  [[noreturn]] void refuse(const std::string& key, std::string_view action, std::string_view cause) const;

 private:
  std::string name_;
  Variables variables_;
  HttpClient http_;
  std::atomic<bool> has_answered_ = false;
  std::atomic<bool> is_checked_ = false;
};

// The store's own word for a failure, such as "NoSuchBucket"; empty if it gave none.
std::string error_code(const Response& response);
std::string quoted_version(std::string_view etag);
// Whether it has only letters, digits and `punctuation`, so that it can be part of an address as it is.
bool is_plain_name(std::string_view name, std::string_view punctuation);
// Empty if it is not set. Throws if it holds a control character.
std::string variable(const char* name);
// The first of these that is set.
std::string first_variable(std::initializer_list<const char*> names);

// These throw, with no place in the message, if the name is malformed or the environment does not lead to the store.
std::unique_ptr<Service> open_s3(const std::string& name);
std::unique_ptr<Service> open_azure(const std::string& name);

}  // namespace usql::rt::remote
