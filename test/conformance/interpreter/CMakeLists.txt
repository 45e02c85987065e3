tally_mlir_library(TallyInterpreter
  Arithmetic.cpp
  Interpreter.cpp
  Tree.cpp
  LINK MLIRParser TallyDialect)
