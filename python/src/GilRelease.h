#ifndef TALLY_PYTHON_SRC_GILRELEASE_H
#define TALLY_PYTHON_SRC_GILRELEASE_H

#include <Python.h>

#include <unistd.h>

namespace tally::python {

/// Lets other threads run while it lives.
class GilRelease {
public:
  GilRelease() = default;
  GilRelease(const GilRelease &) = delete;
  GilRelease &operator=(const GilRelease &) = delete;

  ~GilRelease() {
    try {
      PyEval_RestoreThread(state);
    } catch (...) {
      // Python is ending, and ends this daemon thread with pthread_exit. To
      // unwind further would abort the process, so wait as Python 3.14 does.
      while (true)
        pause();
    }
  }

private:
  PyThreadState *state = PyEval_SaveThread();
};

} // namespace tally::python

#endif // TALLY_PYTHON_SRC_GILRELEASE_H
