// The code-behind of report.usql. usqlc reads these signatures, and inlines the bodies into the scan loop.
#include <string_view>

namespace Web {

// "/shop/17?ref=3" is in the section "shop".
std::string_view Section(std::string_view url) {
  if (url.starts_with('/')) url.remove_prefix(1);
  return url.substr(0, url.find('/'));
}

// Browsers also name their ancestors, so the most specific comes first.
std::string_view Browser(std::string_view agent) {
  const auto names = [&](std::string_view product) { return agent.find(product) != std::string_view::npos; };
  if (names("Firefox/")) return "Firefox";
  if (names("Edg/")) return "Edge";
  if (names("Chrome/")) return "Chrome";
  return names("Safari/") ? "Safari" : "other";
}

}  // namespace Web
