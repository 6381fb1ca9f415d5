// What the stages of all formats in runtime/abi/formats.h share.
//
// A source finds its files with find_input_files, cuts them into tasks for Job::run_phase, and in each task fills
// ColumnArrays and calls Pipeline::run with a ColumnBatch and, for messages, its RowOrigins. A sink derives from
// ColumnOutput.
#pragma once

#include <optional>

#include "runtime/abi/formats.h"
#include "runtime/io/ordered_output.h"

namespace usql::rt {

// T for a Nullable<T>; else the type itself.
inline const TypeInfo& core_of(const TypeInfo& type) {
  return type.shape == TypeShape::kNullable ? *type.arguments[0] : type;
}
// Of a T or T?; nothing for SQL.ARRAY and SQL.MAP.
std::optional<ScalarType> scalar_type_of(const TypeInfo& type);
// As a script writes it: "SQL.ARRAY<int?>".
std::string type_name(const TypeInfo& type);

// Room for kBatchRows values of each used field.
class ColumnArrays {
 public:
  explicit ColumnArrays(std::span<const Field> fields);

  char* const* columns() const { return columns_.data(); }

 private:
  Buffer<> memory_;
  std::vector<char*> columns_;
};

// Has each worker turn its batches into bytes, and gives those to a Destination in the order of the tasks. A format
// that needs more than a header, such as a footer or one writer for each file, wraps what open_destination gives in a
// Destination of its own.
class ColumnOutput : public OrderedOutput {
 public:
  ColumnOutput(Job& job, const OutputRequest& request, std::unique_ptr<Destination> destination);
  ~ColumnOutput() override;

  void end_task(Worker& worker) override;
  Pipeline* close() override;

 protected:
  const std::vector<Field>& fields() const { return fields_; }

  // Appends to `piece`, on all workers at once. The batch has rows, and they all go to one file. A std::exception is
  // reported at the OUTPUT.
  virtual void encode(Worker& worker, const ColumnBatch& batch, Piece& piece) = 0;

 private:
  friend class ColumnWriter;

  std::vector<Field> fields_;
  uint32_t site_;
  std::vector<std::unique_ptr<ColumnWriter>> writers_;
};

// Makes `piece` longer by `size` bytes, and returns where they start.
inline char* extend(Piece& piece, size_t size) {
  char* end = piece.bytes.reserve(piece.size + size, piece.size) + piece.size;
  piece.size += size;
  return end;
}

}  // namespace usql::rt
