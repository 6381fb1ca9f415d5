// A server's own messages repeat key ids and signatures, so only its status and its one-word code are ever shown.
#include "runtime/remote/service.h"

#include <algorithm>
#include <pugixml.hpp>
#include <random>
#include <thread>

#include "runtime/job/errors.h"
#include "runtime/remote/signing.h"
#include "stdlib/text/ascii.h"

namespace usql::rt::remote {
namespace {

using Fault = Response::Fault;
using std::chrono::milliseconds;

// Seconds of silence. Until a server has answered once, a wrong address is likelier than a slow one.
constexpr int kFirstPatience = 4;
constexpr int kPatience = 30;
constexpr milliseconds kFirstPause{50};
constexpr milliseconds kLongestPause{5000};
constexpr size_t kLongestCode = 64;

// How often a request is sent that keeps ending in this way.
int most_attempts(const Response& response, bool has_answered) {
  constexpr int kWhileBusy = 12;
  switch (response.fault) {
    case Fault::kUnreachable: return has_answered ? 8 : 4;
    case Fault::kTimeout: return has_answered ? 3 : 2;
    case Fault::kDropped: return has_answered ? kWhileBusy : 7;
    case Fault::kPermanent: return 1;
    case Fault::kNone: break;
  }
  if (std::ranges::contains(std::initializer_list<long>{408, 429, 500, 502, 503, 504}, response.status))
    return kWhileBusy;
  const std::string code = error_code(response);
  return code == "RequestTimeout" || code == "InternalError" || code == "SlowDown" ? kWhileBusy : 1;
}

bool is_cancelled(const Request& request) { return request.is_cancelled != nullptr && *request.is_cancelled; }

// Of random length, so that throttled requests do not all come back at once.
void pause(const Request& request, int failures) {
  const milliseconds most = std::min(kFirstPause * (1 << (failures - 1)), kLongestPause);
  std::random_device random;
  const auto end = std::chrono::steady_clock::now() + most / 2 + milliseconds(random() % (most.count() / 2));
  while (!is_cancelled(request) && std::chrono::steady_clock::now() < end) std::this_thread::sleep_for(kFirstPause / 5);
}

std::string word_of(std::string_view text) {
  const auto is_plain = [](char c) { return ascii::is_alphanumeric(c) || c == '-'; };
  return std::string(ascii::Cursor{text}.take_while(is_plain, kLongestCode));
}

bool lacks_bucket(const Response& response) {
  const std::string code = error_code(response);
  return code == "NoSuchBucket" || code == "ContainerNotFound";
}

}  // namespace

Response Service::send_once(Request request, int patience) {
  const std::string url = authorize(request);
  Response response = http_.send(url, request, patience);
  if (response.status != 0) has_answered_ = true;
  return response;
}

Response Service::send(Request request, const std::function<void(Request&)>& renew) {
  for (int failures = 1;; ++failures) {
    if (renew) {
      const Fields before = request.headers;
      renew(request);
      // The last attempt got some way.
      if (request.headers != before) failures = 1;
    }
    Response response = send_once(request, has_answered_ ? kPatience : kFirstPatience);
    if (failures >= most_attempts(response, has_answered_) || is_cancelled(request)) return response;
    pause(request, failures);
  }
}

Response Service::demand(const Request& request, std::string_view action) {
  Response response = send(request);
  if (!response.is_success() || !error_code(response).empty()) refuse(request.key, action, response);
  return response;
}

void Service::demand_xml(const Request& request, std::string_view action, const char* root,
                         pugi::xml_document& document) {
  const std::string body = demand(request, action).body;
  if (!document.load_buffer(body.data(), body.size(), pugi::parse_default | pugi::parse_ws_pcdata_single) ||
      !document.child(root)) {
    refuse(request.key, action, "the answer is not that of an object store; check " + variables_.endpoint);
  }
}

void Service::refuse(const std::string& key, std::string_view action, std::string_view cause) const {
  throw JobError(concat(printable(concat(name_, '/', key), 4096), ": error: cannot ", action, ": ", cause));
}

void Service::refuse(const std::string& key, std::string_view action, const Response& response) const {
  if (response.fault != Fault::kNone) {
    refuse(key, action,
           concat("the connection to the server failed (", response.cause, "); check ", variables_.endpoint));
  }
  const std::string code = error_code(response);
  const std::string answer = concat("(HTTP ", response.status, code.empty() ? "" : ", ", code, ')');
  const std::string region = word_of(response.header("x-amz-bucket-region"));
  if (lacks_bucket(response))
    refuse(key, action, concat("there is no such ", code == "NoSuchBucket" ? "bucket " : "container ", answer));
  if (!region.empty() && (response.status / 100 == 3 || code == "AuthorizationHeaderMalformed"))
    refuse(key, action, concat("the bucket is in another region ", answer, "; set AWS_REGION to ", region));
  if (response.status == 401 || response.status == 403)
    refuse(key, action, concat("the server refused the credentials ", answer, "; check ", variables_.credentials));
  refuse(key, action,
         concat(most_attempts(response, true) > 1 ? "the server kept failing " : "the server refused ", answer));
}

std::optional<StoredObject> Service::examine(const std::string& key) {
  const Response head = send({.method = "HEAD", .key = key});
  if (head.is_success()) {
    if (head.header("x-ms-meta-hdi_isfolder") == "true") return std::nullopt;
    if (head.header("etag").empty() || head.header("content-length").empty())
      refuse(key, "read", "the server gave no ETag or no size; check " + variables_.endpoint);
    const int64_t modified = parse_date(head.header("last-modified"));
    const int64_t created = parse_date(head.header("x-ms-creation-time"));
    return StoredObject{key, std::strtoull(head.header("content-length").c_str(), nullptr, 10),
                        quoted_version(head.header("etag")), created != 0 ? created : modified, modified};
  }
  if (head.fault != Fault::kNone || head.status / 100 == 5) refuse(key, "read", head);
  // The answer to HEAD has no body to say what is missing or wrong.
  const Response answer = send({.key = key, .headers = {{"range", "bytes=0-0"}}});
  if (head.status == 404 && answer.fault == Fault::kNone && answer.status < 500 && !lacks_bucket(answer))
    return std::nullopt;
  refuse(key, "read", answer.is_success() ? head : answer);
}

void Service::fetch(const StoredObject& object, uint64_t offset, uint64_t size, const std::atomic<bool>& is_cancelled,
                    const std::function<void(std::string_view)>& receive) {
  const uint64_t end = offset + size;
  const auto refuse_change = [&] { refuse(object.key, "read", "the object changed while the job was running"); };
  bool is_checked = false;
  Request request{.key = object.key, .headers = {{"if-match", object.version}}, .is_cancelled = &is_cancelled};
  request.receive = [&](const Response& head, std::string_view bytes) {
    if (!std::exchange(is_checked, true)) {
      if (quoted_version(head.header("etag")) != object.version) refuse_change();
      const bool is_whole = head.status == 200 && offset == 0 && end == object.size;
      if (!is_whole && head.header("content-range") != concat("bytes ", offset, '-', end - 1, '/', object.size))
        refuse(object.key, "read", "the server did not send the range that was asked for");
    }
    if (bytes.size() > end - offset) refuse_change();
    receive(bytes);
    offset += bytes.size();
  };
  const Response response = send(request, [&](Request& next) {
    is_checked = false;
    // A connection that drops after the last byte has nothing to make up for.
    if (offset == end) next.method = "HEAD";
    next.headers["range"] = concat("bytes=", std::min(offset, end - 1), '-', end - 1);
  });
  if (offset == end) return;
  if (response.is_success() || response.status == 404 || response.status == 412 || response.status == 416)
    refuse_change();
  refuse(object.key, "read", response);
}

void Service::check_access() {
  if (is_checked_.exchange(true)) return;
  const Response response = send(probe());
  const std::string code = error_code(response);
  const bool may_only_write = code == "AccessDenied" || code.ends_with("Mismatch");
  if (!response.is_success() && !may_only_write) refuse("", "write", response);
}

std::string error_code(const Response& response) {
  if (response.headers.contains("x-ms-error-code")) return word_of(response.header("x-ms-error-code"));
  // S3 may report a failure in the body of a success.
  if (!response.body.contains("<Error")) return "";
  pugi::xml_document document;
  document.load_buffer(response.body.data(), response.body.size());
  return word_of(document.child("Error").child_value("Code"));
}

std::string quoted_version(std::string_view etag) {
  return etag.ends_with('"') ? std::string(etag) : concat('"', etag, '"');
}

bool is_plain_name(std::string_view name, std::string_view punctuation) {
  const auto is_plain = [&](char c) { return ascii::is_alphanumeric(c) || ascii::is_one_of(c, punctuation); };
  return !name.empty() && name.front() != '.' && std::ranges::all_of(name, is_plain);
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  const std::string_view text = ascii::trim(value != nullptr ? value : "");
  if (std::ranges::any_of(text, [](uint8_t c) { return c < ' '; })) fail(name, " holds a control character");
  return std::string(text);
}

std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value = variable(name); !value.empty()) return value;
  }
  return "";
}

}  // namespace usql::rt::remote
