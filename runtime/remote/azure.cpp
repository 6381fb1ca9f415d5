// Azure Blob storage, which also serves abfs:// paths: List Blobs, Put Block and Put Block List.
#include <algorithm>
#include <pugixml.hpp>

#include "runtime/io/paths.h"
#include "runtime/job/errors.h"
#include "runtime/remote/service.h"
#include "runtime/remote/signing.h"
#include "stdlib/text/ascii.h"

namespace usql::rt::remote {
namespace {

constexpr const char* kVersion = "2021-12-02";
constexpr const char* kConnectionVariable = "AZURE_STORAGE_CONNECTION_STRING";
constexpr const char* kEndpointVariable = "AZURE_STORAGE_SERVICE_ENDPOINT";
constexpr const char* kCredentialVariables =
    "AZURE_STORAGE_CONNECTION_STRING, or AZURE_STORAGE_ACCOUNT with AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN";

// The settings of a connection string, by their names in lower case. The separate variables stand in for one.
Fields read_settings() {
  const std::string text = variable(kConnectionVariable);
  if (text.empty()) {
    return {{"accountname", variable("AZURE_STORAGE_ACCOUNT")},
            {"accountkey", variable("AZURE_STORAGE_KEY")},
            {"sharedaccesssignature", variable("AZURE_STORAGE_SAS_TOKEN")},
            {"blobendpoint", variable(kEndpointVariable)}};
  }
  Fields settings;
  for (ascii::Cursor cursor{text}; !cursor.at_end(); cursor.take(';')) {
    std::string name(ascii::trim(cursor.take_while([](char c) { return c != '=' && c != ';'; })));
    std::ranges::transform(name, name.begin(), ascii::to_lower);
    if (cursor.take('=')) settings[name] = ascii::trim(cursor.take_while([](char c) { return c != ';'; }));
  }
  return settings;
}

// The account that an endpoint serves: the first label of "name.blob.DOMAIN", or else an emulator's path.
std::string account_of(const Endpoint& endpoint) {
  const size_t service = endpoint.host.find(".blob.");
  if (service != std::string::npos) return endpoint.host.substr(0, endpoint.host.find('.'));
  return endpoint.path.substr(endpoint.path.rfind('/') + 1);
}

class Azure final : public Service {
 public:
  explicit Azure(const std::string& name)
      : Service(name, {kCredentialVariables, concat(kConnectionVariable, " or ", kEndpointVariable)},
                first_variable({"REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"})) {
    ascii::Cursor cursor{std::string_view(name).substr(name.rfind('/') + 1)};
    const std::string container(cursor.take_while([](char c) { return c != '@'; }));
    cursor.take('@');
    // A script names an account, never a host, so it cannot send a signature elsewhere.
    const std::string named(cursor.take_while([](char c) { return c != '.'; }));
    if (!is_plain_name(container, "-$")) fail("that is not the name of a container");

    Fields settings = read_settings();
    const std::string& url = settings["blobendpoint"];
    const std::string& key = settings["accountkey"];
    signature_ = settings["sharedaccesssignature"];
    if (signature_.starts_with('?')) signature_.erase(0, 1);
    if (!url.empty()) endpoint_ = Endpoint::parse(url, "the Blob endpoint in the environment");
    account_ = settings["accountname"].empty() ? account_of(endpoint_) : settings["accountname"];
    if (url.empty() && (account_.empty() || (key.empty() && signature_.empty()))) fail("set ", kCredentialVariables);
    if (account_.empty()) account_ = named;
    if (!is_plain_name(account_, "")) fail("the account has no valid name; check ", kCredentialVariables);
    if (!named.empty() && !ascii::equal_ignoring_case(named, account_))
      fail("the environment is for another account; set ", kCredentialVariables);
    if (!key.empty() && !(key_ = from_base64(key))) fail("the account key is not Base64; check ", kCredentialVariables);

    if (url.empty()) {
      const std::string& protocol = settings.try_emplace("defaultendpointsprotocol", "https").first->second;
      const std::string& domain = settings.try_emplace("endpointsuffix", "core.windows.net").first->second;
      endpoint_ = Endpoint::parse(concat(protocol, "://", account_, ".blob.", domain), kConnectionVariable);
    }
    endpoint_.path += '/' + container;
  }

  void list(const std::string& prefix, bool deep, const std::function<void(StoredObject)>& visit) override {
    Request request{.query = {{"restype", "container"}, {"comp", "list"}, {"include", "metadata"}}};
    if (!prefix.empty()) request.query["prefix"] = prefix;
    if (!deep) request.query["delimiter"] = "/";
    while (true) {
      pugi::xml_document document;
      demand_xml(request, "list", "EnumerationResults", document);
      const pugi::xml_node page = document.document_element();
      for (const pugi::xml_node blob : page.child("Blobs").children("Blob")) {
        // Hadoop and Data Lake Storage keep each folder as an empty blob.
        if (blob.child("Metadata").child("hdi_isfolder").text().as_bool()) continue;
        const pugi::xml_node name = blob.child("Name");
        const pugi::xml_node facts = blob.child("Properties");
        visit({name.attribute("Encoded").as_bool() ? unescaped(name.child_value()) : name.child_value(),
               facts.child("Content-Length").text().as_ullong(), quoted_version(facts.child_value("Etag")),
               parse_date(facts.child_value("Creation-Time")), parse_date(facts.child_value("Last-Modified"))});
      }
      const std::string next = page.child_value("NextMarker");
      if (next.empty()) return;
      if (std::exchange(request.query["marker"], next) == next)
        refuse(prefix, "list", "the server gave no way to the next page");
    }
  }

  void begin_upload(Pending&) override {}

  std::string put_part(const Pending& upload, size_t number, Request request) override {
    // The ids of a blob's blocks must all have one length.
    constexpr size_t kFirstNumber = 10'000'000;
    std::string id = to_base64(concat(upload.name.substr(0, 28), kFirstNumber + number));
    request.query = {{"comp", "block"}, {"blockid", id}};
    demand(request, "write");
    return id;
  }

  void complete_upload(const Pending& upload) override {
    // "Latest" also finds a block that is committed, so this can be repeated.
    std::string body = R"(<?xml version="1.0" encoding="utf-8"?><BlockList>)";
    for (const std::string& id : upload.receipts) body += concat("<Latest>", id, "</Latest>");
    Request request{"PUT", upload.key, {{"comp", "blocklist"}}};
    request.set_body(body + "</BlockList>");
    if (upload.receipts.empty()) request = {"PUT", upload.key, {}, {{"x-ms-blob-type", "BlockBlob"}}};
    demand(request, "write");
  }

  // There is no such request: the service drops uncommitted blocks after a week.
  void abort_upload(const Pending&) override {}

 private:
  std::string authorize(Request& request) const override {
    const std::string path = concat(endpoint_.path, request.key.empty() ? "" : "/", uri_encode(request.key, "/"));
    std::string query = query_string(request.query);
    request.headers["x-ms-version"] = kVersion;
    request.headers["x-ms-date"] = http_date(std::time(nullptr));
    if (key_) {
      request.headers.emplace("authorization", sign_for_azure(request, path, account_, *key_));
    } else if (!signature_.empty()) {
      query += concat(query.empty() ? "" : "&", signature_);
    }
    return concat(endpoint_.origin, path, query.empty() ? "" : "?", query);
  }

  Request probe() const override {
    return {.query = {{"restype", "container"}, {"comp", "list"}, {"maxresults", "1"}}};
  }

  std::string account_;
  std::optional<std::string> key_;
  std::string signature_;
  Endpoint endpoint_;
};

}  // namespace

std::unique_ptr<Service> open_azure(const std::string& name) { return std::make_unique<Azure>(name); }

}  // namespace usql::rt::remote
