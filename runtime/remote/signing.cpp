#include "runtime/remote/signing.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <memory>

#include "runtime/job/errors.h"
#include "stdlib/text/ascii.h"

namespace usql::rt::remote {
namespace {

constexpr const char* kHttpDateFormat = "%a, %d %b %Y %H:%M:%S GMT";

const uint8_t* bytes_of(std::string_view text) { return reinterpret_cast<const uint8_t*>(text.data()); }
uint8_t* room_of(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }

void require(bool succeeded) {
  if (!succeeded) fail("OpenSSL refused to compute a digest or a random number");
}

std::string to_hex(std::string_view bytes) {
  std::string text;
  for (const uint8_t byte : bytes) text += {ascii::hex_digit(byte >> 4, false), ascii::hex_digit(byte, false)};
  return text;
}

std::string sha256(std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  require(SHA256(bytes_of(text), text.size(), room_of(digest)) != nullptr);
  return digest;
}

std::string hmac(std::string_view key, std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  require(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes_of(text), text.size(), room_of(digest),
               nullptr) != nullptr);
  return digest;
}

// A job never leaves the C locale, so names are in English.
std::string format_date(time_t time, const char* format) {
  tm parts{};
  char text[64];
  return {text, strftime(text, sizeof text, format, gmtime_r(&time, &parts))};
}

}  // namespace

std::string sign_for_s3(const Request& request, std::string_view path, const AwsCredentials& credentials) {
  std::string headers;
  std::string names;
  for (const auto& [name, value] : request.headers) {
    headers += concat(name, ':', value, '\n');
    names += concat(names.empty() ? "" : ";", name);
  }
  const std::string canonical = concat(request.method, '\n', path, '\n', query_string(request.query), '\n', headers,
                                       '\n', names, '\n', request.headers.at("x-amz-content-sha256"));
  const std::string& time = request.headers.at("x-amz-date");
  const std::string day = time.substr(0, time.find('T'));
  const std::string scope = concat(day, '/', credentials.region, "/s3/aws4_request");
  const std::string key =
      hmac(hmac(hmac(hmac("AWS4" + credentials.secret, day), credentials.region), "s3"), "aws4_request");
  const std::string signature =
      hmac(key, concat("AWS4-HMAC-SHA256\n", time, '\n', scope, '\n', to_hex(sha256(canonical))));
  return concat("AWS4-HMAC-SHA256 Credential=", credentials.key_id, '/', scope, ",SignedHeaders=", names,
                ",Signature=", to_hex(signature));
}

std::string sign_for_azure(const Request& request, std::string_view path, std::string_view account,
                           std::string_view key) {
  Fields headers = request.headers;
  if (request.body_size != 0) headers["content-length"] = std::to_string(request.body_size);
  std::string text = request.method + '\n';
  for (const char* name : {"content-encoding", "content-language", "content-length", "content-md5", "content-type",
                           "date", "if-modified-since", "if-match", "if-none-match", "if-unmodified-since", "range"})
    text += headers[name] + '\n';
  for (const auto& [name, value] : headers) {
    if (name.starts_with("x-ms-")) text += concat(name, ':', value, '\n');
  }
  text += concat('/', account, path);
  for (const auto& [name, value] : request.query) text += concat('\n', name, ':', value);
  return concat("SharedKey ", account, ':', to_base64(hmac(key, text)));
}

std::string content_md5(const Request& request) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  require(context != nullptr && EVP_DigestInit(context.get(), EVP_md5()) == 1);
  std::string piece(std::min<uint64_t>(request.body_size, 256 << 10), '\0');
  for (uint64_t offset = 0; offset < request.body_size; offset += piece.size()) {
    const size_t size = std::min<uint64_t>(piece.size(), request.body_size - offset);
    request.read_body(offset, piece.data(), size);
    require(EVP_DigestUpdate(context.get(), piece.data(), size) == 1);
  }
  std::string digest(static_cast<size_t>(EVP_MD_get_size(EVP_md5())), '\0');
  require(EVP_DigestFinal(context.get(), room_of(digest), nullptr) == 1);
  return to_base64(digest);
}

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(room_of(text), bytes_of(bytes), static_cast<int>(bytes.size()));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(room_of(bytes), bytes_of(text), static_cast<int>(text.size()));
  if (size <= 0) return std::nullopt;
  bytes.resize(static_cast<size_t>(size) - text.ends_with('=') - text.ends_with("=="));
  return bytes;
}

std::string random_name() {
  std::string bytes(16, '\0');
  require(RAND_bytes(room_of(bytes), static_cast<int>(bytes.size())) == 1);
  return to_hex(bytes);
}

std::string compact_date(time_t time) { return format_date(time, "%Y%m%dT%H%M%SZ"); }
std::string http_date(time_t time) { return format_date(time, kHttpDateFormat); }

int64_t parse_date(const std::string& text) {
  for (const char* format : {kHttpDateFormat, "%Y-%m-%dT%H:%M:%S"}) {
    if (tm parts{}; strptime(text.c_str(), format, &parts) != nullptr) return timegm(&parts);
  }
  return 0;
}

}  // namespace usql::rt::remote
