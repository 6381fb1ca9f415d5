// Throwing and catching for generated code.
#include <cxxabi.h>

#include <algorithm>
#include <cstring>
#include <exception>

#include "runtime/abi/values.h"
#include "stdlib/core/exception.h"

namespace usql::rt {
namespace {

bool is_a(std::string_view type, std::string_view wanted) {
  constexpr std::pair<std::string_view, std::string_view> kBases[] = {
      {"ArgumentNullException", "ArgumentException"},
      {"ArgumentOutOfRangeException", "ArgumentException"},
      {"DivideByZeroException", "ArithmeticException"},
      {"OverflowException", "ArithmeticException"},
      {"UriFormatException", "FormatException"}};
  if (wanted == "Exception" || (wanted == "SystemException" && type != "Exception")) return true;
  return type == wanted || std::ranges::contains(kBases, std::pair(type, wanted));
}

}  // namespace

void usql_throw_fault(Fault fault) {
  switch (fault) {
    case Fault::kNullReference:
      throw_exception("System.NullReferenceException", "a member was used on a value that is null");
    case Fault::kNullArgument: throw_argument_null("source");
    case Fault::kNoValue: throw_invalid_operation("the nullable value is null");
    case Fault::kDivideByZero: throw_divide_by_zero();
    case Fault::kOverflow: throw_exception("System.OverflowException", "the result does not fit its type");
    case Fault::kIndexOutOfRange: throw_exception("System.IndexOutOfRangeException", "the index is outside the array");
  }
}

void usql_throw_invalid_cast(const TypeInfo* from, const TypeInfo* to) {
  throw_exception("System.InvalidCastException", std::string("the object is a ") + from->name + ", not a " + to->name);
}

void usql_throw(const char* type, const String* message) { throw_exception(type, message->view()); }

uint64_t usql_catch(void* exception, const char* const* types) {
  abi::__cxa_begin_catch(exception);
  const std::exception_ptr caught = std::current_exception();
  abi::__cxa_end_catch();
  try {
    std::rethrow_exception(caught);
  } catch (const DotNetException& error) {
    last_caught() = error.what();
    std::string_view type(error.what(), std::strcspn(error.what(), ":"));
    type.remove_prefix(type.rfind('.') + 1);
    for (uint64_t i = 0; types[i] != nullptr; ++i) {
      if (is_a(type, types[i])) return i;
    }
    throw;
  }
}

char* usql_allocate_array(Arena* arena, int64_t count, uint64_t element_size) {
  if (count < 0) usql_throw_fault(Fault::kOverflow);
  if (count > INT32_MAX / static_cast<int64_t>(element_size)) throw_too_large();
  const size_t size = static_cast<size_t>(count) * element_size;
  return static_cast<char*>(std::memset(arena->allocate(size), 0, size));
}

}  // namespace usql::rt
