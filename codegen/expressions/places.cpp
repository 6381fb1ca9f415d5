// A source is known by its file's name alone, so that a job's bytes do not depend on where it was built.
#include "codegen/expressions/places.h"

#include <algorithm>

#include "codegen/ir/line_tables.h"
#include "runtime/profile/names.h"

namespace usql::codegen {

void Places::use_sources(const Sources& sources, const std::vector<rt::Report::Source>& code_behind) {
  sources_ = &sources;
  listing_of(0);
  listings_.append_range(code_behind);
}

uint32_t Places::listing_of(uint32_t file) {
  if (const auto known = listing_numbers_.find(file); known != listing_numbers_.end()) return known->second;
  // A stored body is added again for each call of it.
  auto number =
      static_cast<uint32_t>(std::ranges::find_if(listings_,
                                                 [&](const rt::Report::Source& listing) {
                                                   return listing.name == rt::file_name(sources_->name(file)) &&
                                                          listing.text == sources_->text(file);
                                                 }) -
                            listings_.begin());
  if (number == listings_.size()) {
    listings_.push_back({rt::unique_name(listings_, sources_->name(file)), false, std::string(sources_->text(file))});
    module_.line_tables().add_source(number, listings_.back().name);
  }
  return listing_numbers_[file] = number;
}

ir::Place Places::place_of(Span span, uint32_t operator_id) {
  if (sources_ == nullptr || span.end == 0) return {module_.place().source, module_.place().line, operator_id};
  return {listing_of(span.file), sources_->position(span).line, operator_id};
}

uint32_t Places::site(Span span) {
  const uint32_t operator_id = module_.place().operator_id;
  const auto [entry, is_new] = site_numbers_.try_emplace({span.file, span.begin, operator_id}, sites_.size());
  if (is_new) {
    const ir::Place place = place_of(span, operator_id);
    const uint32_t column = sources_ == nullptr || span.end == 0 ? 0 : sources_->position(span).column;
    sites_.push_back({place.line, column, place.source, operator_id});
  }
  return entry->second;
}

}  // namespace usql::codegen
