// AvroExtractor, on Apache's C library.
#include <avro.h>

#include "runtime/formats/avro/avro.h"
#include "runtime/formats/row_collector.h"
#include "runtime/io/input.h"
#include "runtime/io/utf8.h"
#include "runtime/job/job.h"
#include "stdlib/collections/slots.h"

namespace usql::rt {
namespace {

// The library allocates whatever size a file claims, so a corrupt one must not get it.
constexpr size_t kLargestAllocation = size_t{512} << 20;

void* bounded_allocator(void*, void* memory, size_t, size_t size) {
  if (size == 0) return std::free(memory), nullptr;
  return size > kLargestAllocation ? nullptr : std::realloc(memory, size);
}

template <auto kRelease, class X>
auto owning(X* object) {
  return std::unique_ptr<X, decltype([](X* owned) { kRelease(owned); })>(object);
}

// The library reads a FILE; this one reads an Input, so that a compressed file works too.
struct Stream {
  std::unique_ptr<Input> input;
  uint64_t offset = 0;
  std::exception_ptr failure;

  static ssize_t read(void* data, char* to, size_t size) {
    Stream& self = *static_cast<Stream*>(data);
    try {
      self.input->forget_before(self.offset);
      size = self.input->read(self.offset, to, size);
      self.offset += size;
      return static_cast<ssize_t>(size);
    } catch (...) {
      self.failure = std::current_exception();
      return -1;
    }
  }
};

template <class X>
bool copy_number(int (*get)(const avro_value_iface_t*, const void*, X*), const avro_value_t& value, void* to) {
  X number{};
  get(value.iface, value.self, &number);
  store(to, number);
  return true;
}

// Returns false unless the value has exactly this type.
bool read_value(const avro_value_t& value, ScalarType type, Arena& arena, void* to) {
  const avro_type_t kind = avro_value_get_type(&value);
  if (kind == AVRO_INT32 && type == ScalarType::kInt) return copy_number(value.iface->get_int, value, to);
  if (kind == AVRO_INT64 && type == ScalarType::kLong) return copy_number(value.iface->get_long, value, to);
  if (kind == AVRO_FLOAT && type == ScalarType::kFloat) return copy_number(value.iface->get_float, value, to);
  if (kind == AVRO_DOUBLE && type == ScalarType::kDouble) return copy_number(value.iface->get_double, value, to);
  if (int truth = 0; kind == AVRO_BOOLEAN && type == ScalarType::kBool)
    return avro_value_get_boolean(&value, &truth), store(to, truth != 0), true;
  const char* data = nullptr;
  size_t size = 0;
  if (kind == AVRO_STRING && type == ScalarType::kString) {
    avro_value_get_string(&value, &data, &size);
    // The size counts a zero byte at the end.
    --size;
    if (size != valid_utf8_prefix({data, size})) return false;
  } else if (const void* bytes = nullptr; kind == AVRO_BYTES && type == ScalarType::kBytes) {
    avro_value_get_bytes(&value, &bytes, &size);
    data = static_cast<const char*>(bytes);
  } else {
    return false;
  }
  store(to, copy(arena, std::string_view(data, size)));
  return true;
}

class AvroExtractor final : public Extractor {
 public:
  explicit AvroExtractor(String schema) : schema_(schema) {}

  void add_scan(Job& job, const ScanRequest& request, Pipeline& pipeline) const override {
    avro_set_allocator(bounded_allocator, nullptr);
    if (schema_.size != 0) avro_schema_decref(reader_schema());
    add_whole_file_scan(job, request, pipeline,
                        [this, fields = std::vector(request.fields, request.fields + request.field_count)](
                            const InputFile& file, RowCollector& rows) {
                          if (file.size != 0) read(file, fields, rows);
                        });
  }

 private:
  avro_schema_t reader_schema() const {
    avro_schema_t schema = nullptr;
    if (avro_schema_from_json_length(schema_.data, schema_.size, &schema) != 0)
      fail("the Avro schema is malformed: ", printable(avro_strerror()));
    return schema;
  }

  void read(const InputFile& file, std::span<const Field> fields, RowCollector& rows) const {
    Stream stream{open_input(file, {})};
    const auto check = [&](bool succeeded, std::string_view what) {
      if (stream.failure) std::rethrow_exception(stream.failure);
      if (!succeeded) rows.fail_at(0, concat(what, ": ", printable(avro_strerror())));
    };
    const auto handle = owning<std::fclose>(fopencookie(&stream, "r", {.read = Stream::read}));
    avro_file_reader_t opened = nullptr;
    const int status = avro_file_reader_fp(handle.get(), "the file", 0, &opened);
    check(status == 0, "this is not an Avro container file");
    const auto reader = owning<avro_file_reader_close>(opened);
    const auto written = owning<avro_schema_decref>(avro_file_reader_get_writer_schema(opened));
    const auto wanted =
        owning<avro_schema_decref>(schema_.size != 0 ? reader_schema() : avro_schema_incref(written.get()));
    std::vector<int> places;
    for (const Field& field : fields) {
      places.push_back(is_avro_record(wanted.get()) ? avro_schema_record_field_get_index(wanted.get(), field.name)
                                                    : -1);
      if (places.back() < 0) rows.fail_at(0, concat("the Avro schema has no field '", field.name, "'"));
    }
    avro_value_iface_t* resolver = avro_resolved_writer_new(written.get(), wanted.get());
    check(resolver != nullptr, "the file's schema does not fit the one in the script");
    const auto release_class = [](avro_value_iface_t* type) { avro_value_iface_decref(type); };
    const auto resolver_owner = owning<+release_class>(resolver);
    const auto record_class = owning<+release_class>(avro_generic_class_from_schema(wanted.get()));
    avro_value_t record;
    avro_value_t resolved;
    check(record_class != nullptr && avro_generic_value_new(record_class.get(), &record) == 0,
          "the schema cannot be used");
    const auto record_owner = owning<avro_value_decref>(&record);
    check(avro_resolved_writer_new_value(resolver, &resolved) == 0, "the schema cannot be used");
    const auto resolved_owner = owning<avro_value_decref>(&resolved);
    avro_resolved_writer_set_dest(&resolved, &record);

    for (uint64_t number = 1;; ++number) {
      const int result = avro_file_reader_read_value(opened, &resolved);
      check(result == 0 || result == EOF, "the file is cut short or corrupt");
      if (result == EOF) return;
      rows.start_row(0);
      for (size_t i = 0; i < fields.size(); ++i) {
        if (fields[i].is_used != 0) fill(record, static_cast<size_t>(places[i]), fields[i], i, number, rows);
      }
    }
  }

  static void fill(const avro_value_t& record, size_t place, const Field& field, size_t index, uint64_t number,
                   RowCollector& rows) {
    avro_value_t value;
    avro_value_get_by_index(&record, place, &value, nullptr);
    if (const avro_value_t choice = value; avro_value_get_type(&value) == AVRO_UNION)
      avro_value_get_current_branch(&choice, &value);
    if (avro_value_get_type(&value) == AVRO_NULL && can_be_null(*field.type)) return;
    const std::optional<ScalarType> type = scalar_type_of(*field.type);
    if (!type || !read_value(value, *type, rows.arena(), rows.value(index))) {
      rows.fail_row(concat("record ", number, ": column '", field.name, "' (", type_name(*field.type),
                           ") cannot hold this Avro ", avro_schema_type_name(avro_value_get_schema(&value))));
    }
    rows.set_present(index);
  }

  String schema_;
};

}  // namespace

Extractor* AvroExtractorMembers::New(Arena& arena, String avroSchema, bool mapToInternalSchema) {
  return arena.make<AvroExtractor>(mapToInternalSchema ? String{} : avroSchema);
}

}  // namespace usql::rt
