// libcurl's easy interface. Redirects are not followed, so credentials go only where the environment says.
#include "runtime/remote/http.h"

#include <curl/curl.h>

#include <chrono>
#include <memory>

#include "runtime/job/errors.h"
#include "stdlib/text/ascii.h"

namespace usql::rt::remote {
namespace {

using Clock = std::chrono::steady_clock;

constexpr long kTransferBufferSize = 256 << 10;
// A page of a listing is a few megabytes.
constexpr size_t kLargestKeptBody = size_t{64} << 20;
constexpr size_t kMostHeaders = 1000;

// What libcurl's callbacks share. No exception may cross libcurl, so each is kept and ends the transfer.
struct Transfer {
  const Request& request;
  CURL* handle;
  std::chrono::seconds patience;
  Response response;
  uint64_t sent = 0;
  std::exception_ptr error;
  curl_off_t moved = 0;
  Clock::time_point moved_at = Clock::now();
  bool has_stalled = false;

  size_t on_header(char* data, size_t size) {
    const std::string_view line(data, size);
    const size_t colon = line.find(':');
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &response.status);
    if (line.starts_with("HTTP/")) response.headers.clear();
    if (colon == std::string_view::npos || response.headers.size() == kMostHeaders) return size;
    std::string name(line.substr(0, colon));
    for (char& c : name) c = ascii::to_lower(c);
    response.headers[name] = ascii::trim(line.substr(colon + 1));
    return size;
  }

  size_t on_body(char* data, size_t size) {
    if (request.receive && response.is_success()) {
      request.receive(response, {data, size});
    } else if (response.body.append(data, size).size() > kLargestKeptBody) {
      fail("the server's answer is larger than 64 MB");
    }
    return size;
  }

  size_t on_read(char* to, size_t size) {
    size = std::min<uint64_t>(size, request.body_size - sent);
    if (size != 0) request.read_body(sent, to, size);
    sent += size;
    return size;
  }

  template <size_t (Transfer::*kMethod)(char*, size_t)>
  static size_t call(char* data, size_t, size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      return (transfer.*kMethod)(data, size);
    } catch (...) {
      transfer.error = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }

  // libcurl starts again by itself where a kept connection turns out to be closed.
  static int on_seek(void* self, curl_off_t offset, int) {
    static_cast<Transfer*>(self)->sent = static_cast<uint64_t>(offset);
    return CURL_SEEKFUNC_OK;
  }

  static int on_progress(void* self, curl_off_t, curl_off_t received, curl_off_t, curl_off_t sent) {
    auto& transfer = *static_cast<Transfer*>(self);
    const Clock::time_point now = Clock::now();
    if (std::exchange(transfer.moved, received + sent) != received + sent) transfer.moved_at = now;
    transfer.has_stalled = now - transfer.moved_at > transfer.patience;
    return transfer.has_stalled || (transfer.request.is_cancelled != nullptr && *transfer.request.is_cancelled);
  }
};

Response::Fault fault_of(CURLcode code) {
  switch (code) {
    case CURLE_OK: return Response::Fault::kNone;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT: return Response::Fault::kUnreachable;
    case CURLE_OPERATION_TIMEDOUT: return Response::Fault::kTimeout;
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_WEIRD_SERVER_REPLY:
    case CURLE_SSL_CONNECT_ERROR: return Response::Fault::kDropped;
    default: return Response::Fault::kPermanent;
  }
}

}  // namespace

std::string Response::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

void Request::set_body(std::string text) {
  body_size = text.size();
  read_body = [text = std::move(text)](uint64_t offset, char* to, size_t size) { text.copy(to, size, offset); };
}

Endpoint Endpoint::parse(const std::string& url, std::string_view variable) {
  ascii::Cursor cursor{url};
  const bool has_scheme = cursor.take_ignoring_case("https://") || cursor.take_ignoring_case("http://");
  Endpoint endpoint;
  endpoint.host = cursor.take_while([](char c) { return c != '/'; });
  if (!has_scheme || endpoint.host.empty() || url.find_first_of("@?# ") != std::string::npos) {
    fail(variable, " does not give an address of the form https://host[:port][/path]");
  }
  endpoint.origin = url.substr(0, url.size() - cursor.rest.size());
  endpoint.path = cursor.rest.substr(0, cursor.rest.find_last_not_of('/') + 1);
  return endpoint;
}

HttpClient::~HttpClient() {
  for (void* handle : idle_) curl_easy_cleanup(handle);
}

Response HttpClient::send(const std::string& url, const Request& request, int patience) {
  std::unique_ptr<CURL, void (*)(CURL*)> handle(nullptr, curl_easy_cleanup);
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    handle.reset(idle_.back());
    idle_.pop_back();
  }
  if (handle == nullptr) handle.reset(curl_easy_init());
  if (handle == nullptr) throw std::bad_alloc();

  // Waiting for "100 Continue" would cost each upload a round trip.
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl_slist_append(nullptr, "Expect:"),
                                                             curl_slist_free_all);
  for (const auto& [name, value] : request.headers) {
    if (headers == nullptr || !curl_slist_append(headers.get(), concat(name, ": ", value).c_str()))
      throw std::bad_alloc();
  }

  Transfer transfer{request, handle.get(), std::chrono::seconds(patience)};
  const auto set = [&handle](CURLoption option, auto value) { curl_easy_setopt(handle.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  // Several connections carry more than several streams of one.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_USERAGENT, "usqlc");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, long{patience});
  set(CURLOPT_BUFFERSIZE, kTransferBufferSize);
  set(CURLOPT_UPLOAD_BUFFERSIZE, kTransferBufferSize);
  if (!ca_bundle_.empty()) set(CURLOPT_CAINFO, ca_bundle_.c_str());
  set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  if (request.method == "HEAD") set(CURLOPT_NOBODY, 1L);
  if (request.method == "PUT" || request.method == "POST") {
    set(CURLOPT_UPLOAD, 1L);
    set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request.body_size));
  }
  set(CURLOPT_HEADERFUNCTION, &Transfer::call<&Transfer::on_header>);
  set(CURLOPT_WRITEFUNCTION, &Transfer::call<&Transfer::on_body>);
  set(CURLOPT_READFUNCTION, &Transfer::call<&Transfer::on_read>);
  set(CURLOPT_SEEKFUNCTION, &Transfer::on_seek);
  set(CURLOPT_XFERINFOFUNCTION, &Transfer::on_progress);
  set(CURLOPT_NOPROGRESS, 0L);
  for (const CURLoption option :
       {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA, CURLOPT_SEEKDATA, CURLOPT_XFERINFODATA})
    set(option, &transfer);

  CURLcode code = curl_easy_perform(handle.get());
  if (transfer.has_stalled) code = CURLE_OPERATION_TIMEDOUT;
  // The handle keeps its connection.
  curl_easy_reset(handle.get());
  {
    const std::lock_guard lock(mutex_);
    idle_.push_back(handle.release());
  }
  if (transfer.error) std::rethrow_exception(transfer.error);
  transfer.response.fault = fault_of(code);
  transfer.response.cause = curl_easy_strerror(code);
  return std::move(transfer.response);
}

std::string uri_encode(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<uint8_t>(c);
    if (ascii::is_alphanumeric(byte) || ascii::is_one_of(c, "-._~") || ascii::is_one_of(c, kept)) {
      encoded += c;
    } else {
      encoded += {'%', ascii::hex_digit(byte >> 4, true), ascii::hex_digit(byte, true)};
    }
  }
  return encoded;
}

std::string query_string(const Fields& query) {
  std::string text;
  for (const auto& [name, value] : query) text += concat(text.empty() ? "" : "&", name, '=', uri_encode(value));
  return text;
}

}  // namespace usql::rt::remote
