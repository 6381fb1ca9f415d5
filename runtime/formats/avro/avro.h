// Avro container files, under both names that the sample library has had for them.
#pragma once

#include "runtime/abi/formats.h"

namespace usql::rt {

struct AvroExtractorMembers {
  // With `mapToInternalSchema`, or with no schema, each file is read by its own.
  static Extractor* New(Arena& arena, String avroSchema = {}, bool mapToInternalSchema = false);
};

struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.ApacheAvro.AvroExtractor") ApacheAvroMembers
    : AvroExtractorMembers {};
struct USQL_MEMBERS("Microsoft.Analytics.Samples.Formats.Avro.AvroExtractor") EarlyAvroMembers : AvroExtractorMembers {
};

}  // namespace usql::rt
