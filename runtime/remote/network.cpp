// The way in. The linker is told to take usql_network, and that brings the rest of this folder.
#include <curl/curl.h>

#include <csignal>

#include "runtime/job/errors.h"
#include "runtime/remote/service.h"
#include "runtime/remote/transfers.h"

namespace usql::rt {
namespace {

class Stores final : public Network {
 public:
  Stores() {
    // OpenSSL writes to sockets that a server may have closed.
    std::signal(SIGPIPE, SIG_IGN);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) fail("libcurl could not start");
  }

  Store& store(const std::string& name) override {
    const bool is_s3 = name.starts_with("s3:");
    const std::lock_guard lock(mutex_);
    // wasb:// and abfs:// are two names for one container.
    std::unique_ptr<remote::Service>& service = services_[is_s3 ? name : name.substr(name.find(':'))];
    if (service == nullptr) service = is_s3 ? remote::open_s3(name) : remote::open_azure(name);
    return *service;
  }

  std::shared_ptr<StoreScan> begin_scan(const JobOptions& options) override { return remote::make_read_ahead(options); }
  std::unique_ptr<Uploads> begin_uploads(const JobOptions& options) override { return remote::make_uploads(options); }

 private:
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<remote::Service>> services_;
};

}  // namespace

Network* usql_network() {
  // Never destroyed: by then OpenSSL may have been.
  static auto* const stores = new Stores;
  return stores;
}

}  // namespace usql::rt
