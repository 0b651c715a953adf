#pragma once

#include <functional>
#include <string>
#include <vector>

namespace randlearn {

struct Axis {
  std::string label;
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::function<std::string(double)> tick_text = {};  ///< By default, a plain number.
};

struct ChartPoint {
  double x;
  double y;
  double x_low = x;  ///< With the next three, the ends of the error bars.
  double x_high = x;
  double y_low = y;
  double y_high = y;
  std::string tip = {};  ///< Shown under the pointer.
};

struct ChartSeries {
  std::string name;
  std::vector<ChartPoint> points;
  bool curve = false;  ///< A line without marks, whose error bars merge into a band.
  bool dots = false;   ///< Small, faint marks without a line.
};

struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<ChartSeries> series;
  std::vector<ChartPoint> front = {};  ///< From left to right. It is drawn as stairs, with rings.
};

/// Sets the ends of both axes so that all points lie within them.
void fit_axes(Chart& chart);

/// Rounded to so many digits.
std::string short_number(double value, int digits);

/// One SVG element that needs nothing else. A point above the plot is an arrow at its top edge.
std::string to_svg(const Chart& chart);

/// The same for charts of one size, one below another. More than three fill two columns.
std::string to_svg(const std::vector<Chart>& charts);

/// Such as "2.5 ms".
std::string duration_text(double seconds);

}  // namespace randlearn
