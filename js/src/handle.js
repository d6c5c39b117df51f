import { router_free } from "./bindings.js";
import { ShardrouteError } from "./errors.js";

// The fallback is the symbol that compilers use where the engine has no `using`.
/** @type {typeof Symbol.dispose} */
export const DISPOSE = Symbol.dispose ?? Symbol.for("Symbol.dispose");

/**
 * A sort of thing that lives in the module's memory.
 * @param {string} name
 * @param {(address: number) => void} free
 */
export function resource(name, free) {
  // workerd has no FinalizationRegistry before compatibility date 2025-05-05.
  return { name, free, registry: typeof FinalizationRegistry === "function" ? new FinalizationRegistry(free) : null };
}

const ROUTER = resource("router", router_free);

/** Owns one thing in the module's memory, and never gives out its address once it is freed. */
export class Handle {
  #address = 0;
  #resource;

  /** @param {number} address */
  constructor(address, kind = ROUTER) {
    this.#address = address;
    this.#resource = kind;
    kind.registry?.register(this, address, this);
  }

  /** Read this just before the call that takes it: the caller's own code might free it in between. */
  get address() {
    if (this.#address === 0) {
      throw new ShardrouteError("freed", `this ${this.#resource.name} was freed, and can no longer be used`);
    }
    return this.#address;
  }

  free() {
    if (this.#address === 0) return;
    this.#resource.registry?.unregister(this);
    this.#resource.free(this.#address);
    this.#address = 0;
  }
}
