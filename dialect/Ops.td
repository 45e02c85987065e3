include "dialect/KernelOps.td"
include "dialect/ProgramOps.td"
include "dialect/ScalarOps.td"
include "dialect/SweepOps.td"
