// An undo that comes while the last act is still on its way waits for its turn.

import { $ } from "./dom.js";
import { busy } from "./loading.js";

let waiting = 0;

export function undo() {
  if (busy) waiting += 1;
  else $("#last button")?.click();
}

// After a failure, the next undo would take back another answer than was meant.
export function goOnUndoing(succeeded) {
  waiting = succeeded && $("#last button") ? waiting : 0;
  if (!waiting) return;
  waiting -= 1;
  undo();
}
