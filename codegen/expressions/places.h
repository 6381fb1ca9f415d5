// Where generated code comes from: the sources that a job lists, and the sites that its messages can name.
#pragma once

#include <tuple>

#include "codegen/ir/module.h"
#include "frontend/diagnostics/source.h"
#include "runtime/abi/job.h"
#include "runtime/profile/report.h"

namespace usql::codegen {

class Places {
 public:
  explicit Places(ir::Module& module) : module_(module) {}

  // Until this is called every place is line 0, and the module has no line tables.
  void use_sources(const Sources& sources, const std::vector<rt::Report::Source>& code_behind);

  ir::Place place_of(Span span, uint32_t operator_id);
  // In the operator whose code is being generated.
  uint32_t site(Span span);

  const std::vector<rt::Site>& sites() const { return sites_; }
  // The script, the code-behind, and the other sources that have a place so far.
  const std::vector<rt::Report::Source>& listings() const { return listings_; }

 private:
  uint32_t listing_of(uint32_t file);

  ir::Module& module_;
  const Sources* sources_ = nullptr;
  std::vector<rt::Report::Source> listings_;
  std::map<uint32_t, uint32_t> listing_numbers_;
  std::vector<rt::Site> sites_{1};
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> site_numbers_;
};

}  // namespace usql::codegen
