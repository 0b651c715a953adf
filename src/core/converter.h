#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace randlearn {

/// A run of the program that turns Parquet, Arrow and Excel into CSV, and CSV into the first two.
/// It is part of the Python package, whose _convert.py describes what the two sides send.
class Converter {
 public:
  /// Names the program and its first arguments, with a line for each, for the whole process.
  static void use(std::string_view command);
  static bool is_available();

  /// `source` names the file in errors.
  Converter(const std::vector<std::string>& arguments, std::string source);
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter();

  /// Each of these throws a DataError with the program's own complaint, if it has failed.
  void write(std::string_view bytes);
  void end_input() const;
  std::string read_line();
  /// Returns how many bytes came, which is fewer only at the end.
  std::size_t read(char* bytes, std::size_t count);

 private:
  struct Descriptor {
    explicit Descriptor(int number = -1) : number(number) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();
    int number;
  };

  void wait();

  std::string source_;
  Descriptor channel_;     // its standard input and output
  Descriptor complaints_;  // its standard error
  pid_t process_ = 0;      // until it has ended
};

}  // namespace randlearn
