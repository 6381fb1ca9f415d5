// One HTTP exchange at a time on each of a pool of kept connections. Nothing here is retried or signed.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace usql::rt::remote {

// By name, which is in lower case. Both vendors sign them in this order.
using Fields = std::map<std::string, std::string>;

struct Response {
  long status = 0;
  Fields headers;
  std::string body;
  // Why the exchange broke off. It never holds an address.
  enum class Fault : uint8_t { kNone, kUnreachable, kTimeout, kDropped, kPermanent } fault = Fault::kNone;
  std::string cause;

  bool is_success() const { return fault == Fault::kNone && status / 100 == 2; }
  std::string header(const std::string& name) const;
};

struct Request {
  std::string method = "GET";
  std::string key;  // Empty for the bucket itself.
  Fields query;
  Fields headers;
  uint64_t body_size = 0;
  std::function<void(uint64_t offset, char* to, size_t size)> read_body;
  // Takes the body of a success in place of Response::body.
  std::function<void(const Response& head, std::string_view bytes)> receive;
  const std::atomic<bool>* is_cancelled = nullptr;

  void set_body(std::string text);
};

// An address as the environment gives it.
struct Endpoint {
  std::string origin;  // "https://host:port".
  std::string host;    // With the port.
  std::string path;    // Empty, or starting with a slash.

  // Throws, naming `variable` and not its value.
  static Endpoint parse(const std::string& url, std::string_view variable);
};

class HttpClient {
 public:
  // Certificates are checked against `ca_bundle`, or against the system's if that is empty.
  explicit HttpClient(std::string ca_bundle) : ca_bundle_(std::move(ca_bundle)) {}
  ~HttpClient();

  // Gives up after `patience` seconds in which no byte moves. What the request's functions throw passes through.
  Response send(const std::string& url, const Request& request, int patience);

 private:
  std::string ca_bundle_;
  std::mutex mutex_;
  std::vector<void*> idle_;
};

// Escapes all but letters, digits, "-._~" and the characters of `kept`.
std::string uri_encode(std::string_view text, std::string_view kept = "");
std::string query_string(const Fields& query);

}  // namespace usql::rt::remote
