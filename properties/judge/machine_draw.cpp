#include "properties/judge/machine_draw.hpp"

namespace exactile {

Machine draw_machine(Draw& draw, MachineFamily family) {
  std::vector<const Machine*> built_in;
  for (const Machine& machine : all_machines()) {
    if (machine.family == family) built_in.push_back(&machine);
  }
  Machine machine = *draw.one_of(built_in);
  if (draw.between(0, 3) == 3) return machine;
  machine.name = "tiny";
  machine.assumed.clear();
  machine.cores = draw.between(1, 8);
  if (family == MachineFamily::ipu) {
    machine.repeat_limit = draw.one_of<std::int64_t>({machine.repeat_limit, 2, 7});
    machine.field_limit = draw.one_of<std::int64_t>({machine.field_limit, 255});
  } else {
    // The least that each scatter planner needs: upstream's sets 17,536 bytes aside.
    const std::int64_t least = draw.one_of({17'744, 17'744, 17'744, 768});
    machine.memory = least + 16 * draw.between(0, draw.one_of({16, 128, 1024}));
  }
  return machine;
}

}  // namespace exactile
