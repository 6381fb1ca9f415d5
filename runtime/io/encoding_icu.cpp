// Code pages, through ICU. Its tables are large, so nothing else in the runtime refers to this file.
#include <unicode/ucnv.h>

#include "runtime/io/encoding.h"
#include "runtime/io/utf8.h"
#include "runtime/job/errors.h"

namespace usql::rt {
namespace {

using Handle = std::unique_ptr<UConverter, void (*)(UConverter*)>;

std::string icu_name(int32_t code_page) {
  if (code_page == 65000) return "UTF-7";
  if (code_page >= 28591 && code_page <= 28605) return concat("ISO-8859-", code_page - 28590);
  return concat("windows-", code_page);
}

// Every fault stops the conversion. ICU's own callback for that would drop invisible characters without a word.
Handle open_strict(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  Handle handle(ucnv_open(name.c_str(), &status), ucnv_close);
  const auto stop = [](const void*, UConverterFromUnicodeArgs*, const UChar*, int32_t, UChar32,
                       UConverterCallbackReason, UErrorCode*) {};
  ucnv_setFromUCallBack(handle.get(), stop, nullptr, nullptr, nullptr, &status);
  ucnv_setToUCallBack(handle.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  return handle;
}

class IcuConverter final : public Converter {
 public:
  explicit IcuConverter(int32_t code_page) : code_page_(code_page), foreign_(open_strict(icu_name(code_page))) {
    if (foreign_ == nullptr) foreign_ = open_strict(concat("cp", code_page));
    if (foreign_ == nullptr || utf8_ == nullptr) fail(encoding_name(code_page), " is not a known encoding");
  }

  bool can_start_anywhere() const override { return ucnv_getMaxCharSize(foreign_.get()) == 1; }

  // ICU is slow to make UTF-8 of its UTF-16.
  void decode(std::string_view bytes, bool is_last, std::string& out) override {
    const char* source = bytes.empty() ? "" : bytes.data();
    const char* const end = source + bytes.size();
    for (bool has_more = true; has_more;) {
      UChar block[4096];
      UChar* target = block;
      UErrorCode status = U_ZERO_ERROR;
      ucnv_toUnicode(foreign_.get(), &target, std::end(block), &source, end, nullptr, is_last, &status);
      const bool is_full = status == U_BUFFER_OVERFLOW_ERROR;
      has_more = is_full || (U_FAILURE(status) && source != end);
      utf16_->decode({reinterpret_cast<char*>(block), reinterpret_cast<char*>(target)}, is_last && !has_more, out);
      if (U_FAILURE(status) && !is_full) out += kUndecodable;
    }
  }

  void encode(std::string_view text, std::string& out) override {
    if (try_encode(text, out)) return;
    UChar units[32] = {};
    int8_t count = std::size(units);
    UErrorCode status = U_ZERO_ERROR;
    ucnv_getInvalidUChars(foreign_.get(), units, &count, &status);
    refuse_character(count == 2 ? U16_GET_SUPPLEMENTARY(units[0], units[1]) : units[0], code_page_);
  }

 private:
  bool try_encode(std::string_view input, std::string& out) {
    const char* source = input.empty() ? "" : input.data();
    const char* const end = source + input.size();
    UErrorCode status = U_ZERO_ERROR;
    do {
      char block[8192];
      char* target = block;
      status = U_ZERO_ERROR;
      ucnv_convertEx(foreign_.get(), utf8_.get(), &target, std::end(block), &source, end, pivot_, &pivot_source_,
                     &pivot_target_, std::end(pivot_), false, true, &status);
      out.append(block, target);
    } while (status == U_BUFFER_OVERFLOW_ERROR);
    return U_SUCCESS(status);
  }

  int32_t code_page_;
  Handle foreign_;
  Handle utf8_ = open_strict("UTF-8");
  std::unique_ptr<Converter> utf16_ = open_unicode_converter(kUtf16CodePage);
  UChar pivot_[1024] = {};
  UChar* pivot_source_ = pivot_;
  UChar* pivot_target_ = pivot_;
};

std::unique_ptr<Converter> open_any(int32_t code_page) {
  if (std::unique_ptr<Converter> converter = open_unicode_converter(code_page)) return converter;
  return std::make_unique<IcuConverter>(code_page);
}

}  // namespace

const Transcoder* usql_icu_transcoder() {
  static constexpr Transcoder kTranscoder{open_any};
  return &kTranscoder;
}

}  // namespace usql::rt
