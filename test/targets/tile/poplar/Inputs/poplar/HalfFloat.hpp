// A test double of Poplar's header. Unlike an IPU's, this half overflows to
// Inf.

#pragma once

using half = _Float16;
