// Amazon S3 and the servers that speak its protocol: ListObjectsV2 and multipart uploads.
#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "runtime/io/paths.h"
#include "runtime/job/errors.h"
#include "runtime/remote/service.h"
#include "runtime/remote/signing.h"

namespace usql::rt::remote {
namespace {

constexpr const char* kCredentialVariables = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
constexpr const char* kUploadMark = "x-amz-meta-usql-upload";
constexpr int kAbortPatience = 3;

class S3 final : public Service {
 public:
  explicit S3(const std::string& name)
      : Service(name, {kCredentialVariables, "AWS_ENDPOINT_URL and AWS_REGION"},
                first_variable({"AWS_CA_BUNDLE", "SSL_CERT_FILE"})),
        credentials_{variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                     first_variable({"AWS_REGION", "AWS_DEFAULT_REGION"})},
        token_(variable("AWS_SESSION_TOKEN")) {
    const std::string bucket = name.substr(name.rfind('/') + 1);
    const std::string url = first_variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
    if (!is_plain_name(bucket, "-._")) fail("that is not the name of a bucket");
    if (credentials_.key_id.empty() != credentials_.secret.empty() || (url.empty() && credentials_.secret.empty()))
      fail("set ", kCredentialVariables, ", and AWS_ENDPOINT_URL for a server other than Amazon's");
    if (credentials_.region.empty()) credentials_.region = "us-east-1";
    if (!is_plain_name(credentials_.region, "-")) fail("AWS_REGION is not the name of a region");

    const std::string domain =
        concat("s3.", credentials_.region, ".amazonaws.com", credentials_.region.starts_with("cn-") ? ".cn" : "");
    // Amazon's certificates do not cover a bucket whose name has a dot.
    const bool is_in_host = url.empty() && is_plain_name(bucket, "-");
    endpoint_ = Endpoint::parse(url.empty() ? concat("https://", is_in_host ? bucket + '.' : "", domain) : url,
                                "AWS_ENDPOINT_URL");
    if (!is_in_host) endpoint_.path += '/' + bucket;
  }

  void list(const std::string& prefix, bool deep, const std::function<void(StoredObject)>& visit) override {
    Request request{.query = {{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", prefix}}};
    if (!deep) request.query["delimiter"] = "/";
    while (true) {
      pugi::xml_document document;
      demand_xml(request, "list", "ListBucketResult", document);
      const pugi::xml_node page = document.document_element();
      const bool is_encoded = page.child_value("EncodingType") == std::string_view("url");
      for (const pugi::xml_node item : page.children("Contents")) {
        std::string key = item.child_value("Key");
        if (is_encoded) std::ranges::replace(key, '+', ' ');
        const int64_t modified = parse_date(item.child_value("LastModified"));
        visit({is_encoded ? unescaped(key) : key, item.child("Size").text().as_ullong(),
               quoted_version(item.child_value("ETag")), modified, modified});
      }
      if (!page.child("IsTruncated").text().as_bool()) return;
      const std::string next = page.child_value("NextContinuationToken");
      if (std::exchange(request.query["continuation-token"], next) == next || next.empty())
        refuse(prefix, "list", "the server gave no way to the next page");
    }
  }

  void begin_upload(Pending& upload) override {
    pugi::xml_document document;
    demand_xml({"POST", upload.key, {{"uploads", ""}}, {{kUploadMark, upload.name}}}, "write",
               "InitiateMultipartUploadResult", document);
    upload.upload_id = document.document_element().child_value("UploadId");
  }

  std::string put_part(const Pending& upload, size_t number, Request request) override {
    request.query = {{"partNumber", std::to_string(number + 1)}, {"uploadId", upload.upload_id}};
    return demand(request, "write").header("etag");
  }

  void complete_upload(const Pending& upload) override {
    if (upload.receipts.empty()) {
      demand({"PUT", upload.key, {}, {{"content-md5", content_md5({})}}}, "write");
      return abort_upload(upload);
    }
    pugi::xml_document document;
    pugi::xml_node parts = document.append_child("CompleteMultipartUpload");
    for (size_t index = 0; index < upload.receipts.size(); ++index) {
      pugi::xml_node part = parts.append_child("Part");
      part.append_child("PartNumber").text() = index + 1;
      part.append_child("ETag").text() = upload.receipts[index].c_str();
    }
    std::ostringstream body;
    document.save(body, "", pugi::format_raw);
    Request request{"POST", upload.key, {{"uploadId", upload.upload_id}}};
    request.set_body(body.str());
    const Response response = send(request);
    if (response.is_success() && response.body.contains("<CompleteMultipartUploadResult")) return;
    // An attempt whose answer was lost may have completed it.
    if (response.fault == Response::Fault::kNone && send({"HEAD", upload.key}).header(kUploadMark) == upload.name)
      return;
    refuse(upload.key, "write", response);
  }

  void abort_upload(const Pending& upload) override {
    send_once({"DELETE", upload.key, {{"uploadId", upload.upload_id}}}, kAbortPatience);
  }

 private:
  std::string authorize(Request& request) const override {
    std::string path = endpoint_.path;
    if (!request.key.empty() || path.empty()) path += '/' + uri_encode(request.key, "/");
    request.headers["host"] = endpoint_.host;
    if (!credentials_.secret.empty()) {
      request.headers["x-amz-date"] = compact_date(std::time(nullptr));
      // Each part has a signed Content-MD5 instead.
      request.headers["x-amz-content-sha256"] = "UNSIGNED-PAYLOAD";
      if (!token_.empty()) request.headers["x-amz-security-token"] = token_;
      request.headers.emplace("authorization", sign_for_s3(request, path, credentials_));
    }
    return concat(endpoint_.origin, path, request.query.empty() ? "" : "?", query_string(request.query));
  }

  Request probe() const override { return {.query = {{"list-type", "2"}, {"max-keys", "1"}}}; }

  AwsCredentials credentials_;
  std::string token_;
  Endpoint endpoint_;
};

}  // namespace

std::unique_ptr<Service> open_s3(const std::string& name) { return std::make_unique<S3>(name); }

}  // namespace usql::rt::remote
