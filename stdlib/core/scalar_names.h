// The names of the types that a column of text can have.
#pragma once

#include <string_view>

namespace usql {

struct ScalarName {
  std::string_view full;
  std::string_view written;  // In C#: a keyword, where there is one.
};

// In the order of rt::ScalarType, with which Type::Kind starts too.
inline constexpr ScalarName kScalarNames[] = {
    {"System.Boolean", "bool"},  {"System.Byte", "byte"},         {"System.SByte", "sbyte"},
    {"System.Int16", "short"},   {"System.UInt16", "ushort"},     {"System.Int32", "int"},
    {"System.UInt32", "uint"},   {"System.Int64", "long"},        {"System.UInt64", "ulong"},
    {"System.Single", "float"},  {"System.Double", "double"},     {"System.Decimal", "decimal"},
    {"System.Char", "char"},     {"System.DateTime", "DateTime"}, {"System.Guid", "Guid"},
    {"System.String", "string"}, {"System.Byte[]", "byte[]"}};

}  // namespace usql
