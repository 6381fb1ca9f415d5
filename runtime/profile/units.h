// Quantities as people read them.
#pragma once

#include <cmath>
#include <cstdio>
#include <string>

namespace usql::rt {

// 0 of nothing.
double ratio(auto part, auto whole) { return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0; }

inline std::string with_unit(double number, int decimals, const char* unit) {
  char text[400];
  return {text, static_cast<size_t>(std::snprintf(text, sizeof text, "%.*f%s", decimals, number, unit))};
}

// Three digits, in the first of `units` that holds them. Each unit is a thousand times the last.
inline std::string scaled(double number, const char* const (&units)[5]) {
  size_t unit = 0;
  for (; number >= 999.5 && unit < 4; ++unit) number /= 1000;
  return with_unit(number, unit == 0 || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2, units[unit]);
}

std::string bytes_text(auto bytes) { return scaled(static_cast<double>(bytes), {" B", " kB", " MB", " GB", " TB"}); }
std::string count_text(auto count) { return scaled(static_cast<double>(count), {"", "k", "M", "G", "T"}); }

inline std::string seconds_text(double seconds) {
  return std::abs(seconds) < 1 ? with_unit(seconds * 1000, 0, " ms") : with_unit(seconds, 2, " s");
}

inline std::string percent_text(double fraction) { return with_unit(100 * fraction, 0, "%"); }

}  // namespace usql::rt
