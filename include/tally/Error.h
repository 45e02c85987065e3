#ifndef TALLY_ERROR_H
#define TALLY_ERROR_H

#include <stdexcept>

namespace tally {

/// Every failure that Tally reports. The message is written for the user: it
/// names the argument, file or call, and the cause.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

} // namespace tally

#endif // TALLY_ERROR_H
