#include "runtime/formats/parquet/shape.h"

#include <unordered_map>

namespace usql::rt::parquet {
namespace {

class Binder {
 public:
  explicit Binder(const std::vector<Element>& schema) : schema_(schema), ends_(schema.size()), chunks_(schema.size()) {
    for (size_t index = schema.size(); index-- != 0;) {
      size_t end = index + 1;
      for (uint32_t child = 0; child < schema[index].child_count; ++child) {
        if (end == schema.size()) damaged("its schema ends too early");
        end = ends_[end];
      }
      ends_[index] = end;
      if (index != 0 && schema[index].repetition > Repetition::kRepeated)
        damaged("its schema has an unknown repetition");
    }
    for (size_t index = 2; index < schema.size(); ++index)
      chunks_[index] = chunks_[index - 1] + (schema[index - 1].physical != Physical::kGroup);
    for (size_t index = 1; index < ends_[0]; index = ends_[index]) columns_.emplace(schema[index].name, index);
  }

  Layout bind(std::span<const Field> fields) {
    for (const Field& field : fields) {
      field_ = &field;
      const auto [first, last] = columns_.equal_range(field.name);
      if (first == last) fail("the file has no column '", field.name, "'; it has ", column_names());
      if (std::next(first) != last) fail("the file has more than one column '", field.name, "'");
      layout_.fields.push_back(field.is_used != 0 ? std::optional(bind(first->second, *field.type, {})) : std::nullopt);
    }
    return std::move(layout_);
  }

  Layout bind_table(std::span<const Field> fields, std::span<const std::string> forgotten) {
    for (const Field& field : fields) {
      field_ = &field;
      auto column = columns_.find(concat(field.name, kExactSuffix));
      is_exact_ = column != columns_.end();
      if (!is_exact_) column = columns_.find(field.name);
      const bool is_read =
          field.is_used != 0 && column != columns_.end() && !std::ranges::contains(forgotten, field.name);
      layout_.fields.push_back(is_read ? std::optional(bind(column->second, *field.type, {})) : std::nullopt);
    }
    return std::move(layout_);
  }

 private:
  std::string column_names() const {
    std::string names;
    for (size_t index = 1; index < ends_[0]; index = ends_[index])
      names += (index == 1 ? "" : ", ") + schema_[index].name;
    return printable(names, 1000);
  }

  [[noreturn]] void refuse(size_t index, const TypeInfo& type) const {
    refuse_type(field_->name, schema_[index], type);
  }

  // An element that is repeated outside any LIST is a list of itself.
  Shape bind(size_t index, const TypeInfo& type, Levels outer) {
    if (schema_[index].repetition != Repetition::kRepeated)
      return bind_value(index, type, outer.inside(schema_[index].repetition));
    if (type.shape != TypeShape::kArray || scalar_type_of(type)) refuse(index, type);
    return container(type, outer, {bind_value(index, *type.arguments[0], outer.inside(Repetition::kRepeated))});
  }

  Shape bind_value(size_t index, const TypeInfo& type, Levels levels) {
    const Element& element = schema_[index];
    if (levels.repetition > kDeepestNesting)
      fail("column '", field_->name, "' is nested more than ", kDeepestNesting, " deep");
    if (const std::optional<ScalarType> scalar = scalar_type_of(type)) {
      if (element.physical == Physical::kGroup) refuse(index, type);
      layout_.leaves.push_back({field_->name, &type, *scalar, element, levels, chunks_[index], is_exact_});
      return {&type, levels, layout_.leaves.size() - 1, layout_.leaves.size()};
    }
    const bool is_map = type.shape == TypeShape::kMap;
    if (element.meaning != (is_map ? Meaning::kMap : Meaning::kList) || element.child_count != 1) refuse(index, type);
    const Element& item = schema_[index + 1];
    if (item.repetition != Repetition::kRepeated || (is_map && item.child_count != 2)) refuse(index, type);
    const Levels inner = levels.inside(Repetition::kRepeated);
    const TypeInfo& first = *type.arguments[0];
    if (is_map)
      return container(type, levels,
                       {bind(index + 2, first, inner), bind(ends_[index + 2], *type.arguments[1], inner)});
    // Older writers repeat the element itself, with no group around it.
    const bool is_bare = item.child_count != 1 || item.name == "array" || item.name == element.name + "_tuple";
    return container(type, levels, {is_bare ? bind_value(index + 1, first, inner) : bind(index + 2, first, inner)});
  }

  static Shape container(const TypeInfo& type, Levels levels, std::vector<Shape> parts) {
    return {&type, levels, parts.front().first_leaf, parts.back().end_leaf, std::move(parts)};
  }

  const std::vector<Element>& schema_;
  std::vector<size_t> ends_;    // For each element, the first that is not inside it.
  std::vector<size_t> chunks_;  // For each element, how many leaves come before it.
  std::unordered_multimap<std::string_view, size_t> columns_;
  const Field* field_ = nullptr;
  bool is_exact_ = false;
  Layout layout_;
};

}  // namespace

void refuse_type(const char* name, const Element& element, const TypeInfo& type) {
  fail("column '", name, "' holds ", element.describe(), ", which cannot be read as ", type_name(type));
}

Layout bind_fields(std::span<const Field> fields, const std::vector<Element>& schema) {
  return Binder(schema).bind(fields);
}

Layout bind_table_fields(std::span<const Field> fields, const std::vector<Element>& schema,
                         std::span<const std::string> forgotten) {
  return Binder(schema).bind_table(fields, forgotten);
}

}  // namespace usql::rt::parquet
