include "mlir/Pass/PassBase.td"

def AlignmentOption : Option<"alignment", "alignment", "::tally::Alignment",
    "::tally::Alignment::Vector", "What the code may assume of addresses",
    "::mlir::tally::alignmentNames()">;

def ScheduleOption : Option<"schedule", "schedule", "std::string", [{""}],
    "A #tally.schedule to give every sweep">;
