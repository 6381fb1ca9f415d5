// Signatures, addresses and connection strings.
#include <doctest/doctest.h>

#include "runtime/io/paths.h"
#include "runtime/io/store_names.h"
#include "runtime/job/errors.h"
#include "runtime/remote/signing.h"
#include "runtime/remote/sql/rowset.h"

namespace usql::rt {
namespace {

using namespace remote;

TEST_CASE("S3 signatures are those of Amazon's worked examples") {
  const AwsCredentials example{"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "us-east-1"};
  const Fields headers{{"host", "examplebucket.s3.amazonaws.com"},
                       {"x-amz-content-sha256", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
                       {"x-amz-date", compact_date(parse_date("Fri, 24 May 2013 00:00:00 GMT"))}};
  Request range{.headers = headers};
  range.headers["range"] = "bytes=0-9";
  CHECK(sign_for_s3(range, "/test.txt", example)
            .ends_with("Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"));
  CHECK(sign_for_s3({.query = {{"prefix", "J"}, {"max-keys", "2"}}, .headers = headers}, "/", example)
            .ends_with("Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7"));
}

TEST_CASE("an endpoint is split, or refused without being shown") {
  const Endpoint endpoint = Endpoint::parse("http://127.0.0.1:9/acct/", "X");
  CHECK(endpoint.origin == "http://127.0.0.1:9");
  CHECK(endpoint.host == "127.0.0.1:9");
  CHECK(endpoint.path == "/acct");
  for (const char* url : {"127.0.0.1", "file:///a", "http://", "http://me:secret@127.0.0.1", "http://127.0.0.1/?sig=a"})
    CHECK_THROWS_WITH(Endpoint::parse(url, "X"), "X does not give an address of the form https://host[:port][/path]");
}

TEST_CASE("the pieces of a path may name a store") {
  const auto names = [](const std::vector<std::string>& texts) { return may_name_store(texts); };
  CHECK(names({"/a", "WASBS://box@acct/"}));
  CHECK(names({"s3", "://box/a"}));
  CHECK(names({"{0}://{1}", "abfs"}));
  CHECK_FALSE(names({"/data/", "s3", "/a.csv"}));
  CHECK_FALSE(names({"adl://lake/s3/a", "C:\\nos3:"}));
}

TEST_CASE("a store is not taken for a folder") {
  CHECK_THROWS_AS(Paths("s3://box/data", {}), UsageError);
  const Assignment mount{"adl://lake/", "wasb://box@acct/"};
  CHECK_THROWS_AS(Paths(".", {&mount, 1}), UsageError);
}

TEST_CASE("a value cannot break out of a connection string") {
  const auto settings = sql::parse_settings(" Database = 'a''};Server=b' ;; App=c d", "\"'");
  const std::string written = sql::write_settings(settings);
  CHECK(written == "database={a'}};Server=b};app=c d;");
  CHECK(sql::parse_settings(written, "{").at(0).value == "a'};Server=b");
  for (const char* text : {"a", "a={b", "a={b}c"}) CHECK_THROWS(sql::parse_settings(text, "{"));
}

}  // namespace
}  // namespace usql::rt
