#include "report/page.h"

#include <fmt/core.h>

#include "core/text.h"
#include "randlearn/info.h"
#include "report/command_line.h"

namespace randlearn {
namespace {

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body{font:15px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:1040px;margin:2em auto;padding:0 1em}
h1{font-size:1.5em;overflow-wrap:anywhere}h2{font-size:1.15em;margin-top:2em}svg{width:100%;min-width:640px;height:auto}
.wide{overflow-x:auto}table{border-collapse:collapse;width:100%;font-size:14px;font-variant-numeric:tabular-nums}
th,td{padding:.3em .7em;border-bottom:1px solid #ddd;text-align:right;white-space:nowrap;vertical-align:top}
th:first-child,td:first-child,.command{text-align:left}td.command{white-space:normal;padding-top:0;color:#555}
tr:has(+tr .command) td{border:0}
code{font-size:12.5px;user-select:all;white-space:pre-wrap;overflow-wrap:anywhere}small{color:#666}
.note{background:#fff4d6;padding:.5em .8em;border-radius:4px}summary{cursor:pointer;margin-top:2em;font-weight:600}
</style>
)";

}  // namespace

std::string html_page(std::string_view title, std::string_view body) {
  return fmt::format(
      "{0}<title>{1}</title>\n</head>\n<body>\n<h1>{1}</h1>\n{2}<p><small>randlearn "
      "{3}</small></p>\n</body>\n</html>\n",
      kHead, markup(title), body, version());
}

std::string notes(const std::vector<std::string>& messages, bool flags) {
  std::string text;
  for (const std::string& message : messages)
    text += "<p class=\"note\">Note: " + markup(flags ? with_flags(message) : message) + ".</p>\n";
  return text;
}

std::string percent_text(double share) { return fmt::format("{:.4g}%", 100 * share); }

}  // namespace randlearn
