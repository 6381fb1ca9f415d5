// The page is fixed text around the report's JSON, from which its script draws it. See the folder `page`.
#include "runtime/profile/report.h"

namespace usql::rt {

std::string to_html(const Report& report) {
  constexpr std::string_view kPlaceholder = "{{report}}";
  std::string page =
#include "profile/page.inc"
      ;
  return page.replace(page.find(kPlaceholder), kPlaceholder.size(), to_json(report));
}

}  // namespace usql::rt
