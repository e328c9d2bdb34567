import type { AnyCatalog, FeatureName, OfferName, PlanName } from "./types.js";

/** A shape of the API with the catalog's names in place of strings, at any depth. */
export type Named<T, C extends AnyCatalog, P extends PlanName<C> = PlanName<C>> = T extends object
  ? { [K in keyof T]: NamedField<K, T[K], C, P> }
  : T;

type NamedField<K, V, C extends AnyCatalog, P extends PlanName<C>> = K extends "plan"
  ? P | Exclude<V, string>
  : K extends "from_plan"
    ? PlanName<C>
    : K extends "plans"
      ? PlanName<C>[]
      : K extends "offer"
        ? OfferName<C, P> | Exclude<V, string>
        : K extends "features"
          ? Record<FeatureName<C>, V[keyof V]>
          : Named<V, C, P>;
