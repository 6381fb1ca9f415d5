// Text to values, by the extractors' rules. Parameters and virtual columns are read the same way.
#pragma once

#include <string>

#include "runtime/abi/job.h"

namespace usql::rt {

// `text` has lost its quotes and escapes, and is not null. Returns false if it is no value of the type.
bool convert_text(ScalarType type, String text, bool char_as_string, Arena& arena, void* value);

// What that does for a DateTime.
bool convert_date_time(String text, DateTime& value);

// For text that is not from a file: it needs no padding, and `slot` gets the layout of the column, with its Nullable.
bool convert_to_slot(const Column& column, std::string_view text, Arena& arena, Slot& slot);

bool is_null(const Column& column, const Slot& value);

// As a script writes it: "int?".
std::string type_name(const Column& column);

}  // namespace usql::rt
