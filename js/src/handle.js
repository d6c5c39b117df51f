import { router_free } from "./bindings.js";
import { ShardrouteError } from "./errors.js";

// workerd has no FinalizationRegistry before compatibility date 2025-05-05.
const collector = typeof FinalizationRegistry === "function" ? new FinalizationRegistry(router_free) : null;

/** Owns one router in the module's memory, and never gives out its address once it is freed. */
export class Handle {
  #address = 0;

  /** @param {number} address */
  constructor(address) {
    this.#address = address;
    collector?.register(this, address, this);
  }

  /** Read this just before the call that takes it: the caller's own code might free the router in between. */
  get address() {
    if (this.#address === 0) throw new ShardrouteError("freed", "this router was freed, and can no longer be used");
    return this.#address;
  }

  free() {
    if (this.#address === 0) return;
    collector?.unregister(this);
    router_free(this.#address);
    this.#address = 0;
  }
}
