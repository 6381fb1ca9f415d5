// The vendors' request signatures, over OpenSSL's digests.
//
// libcurl 7.88 has Signature Version 4 too, but it neither sends x-amz-content-sha256 nor puts the query in canonical
// form, and S3 demands both.
#pragma once

#include <ctime>
#include <optional>

#include "runtime/remote/http.h"

namespace usql::rt::remote {

struct AwsCredentials {
  std::string key_id;
  std::string secret;
  std::string region;
};

// The Authorization header. `path` is encoded. All headers are signed; x-amz-date and x-amz-content-sha256 must be set.
std::string sign_for_s3(const Request& request, std::string_view path, const AwsCredentials& credentials);
// Likewise for Azure's Shared Key, whose `key` is not in Base64 here.
std::string sign_for_azure(const Request& request, std::string_view path, std::string_view account,
                           std::string_view key);

// The Content-MD5 header for the request's body.
std::string content_md5(const Request& request);
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);
// 32 hexadecimal digits.
std::string random_name();

// "20130524T000000Z" and "Fri, 24 May 2013 00:00:00 GMT".
std::string compact_date(time_t time);
std::string http_date(time_t time);
// Of an HTTP or ISO 8601 date in UTC; 0 for anything else.
int64_t parse_date(const std::string& text);

}  // namespace usql::rt::remote
