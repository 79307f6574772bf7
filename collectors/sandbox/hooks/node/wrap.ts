const { apply, construct } = Reflect;

type Callable = (...args: unknown[]) => unknown;

/** Runs `before` on the arguments of each call. A proxy keeps the name, length, statics and prototype. */
export function beforeCalling(owner: object, name: string, before: (args: unknown[]) => void): void {
  const original: unknown = Reflect.get(owner, name);
  if (typeof original !== "function") return;
  const proxy: Callable = new Proxy(original as Callable, {
    apply(target, self, args) {
      before(args);
      return apply(target, self, args);
    },
    construct(target, args, subclass) {
      before(args);
      return construct(target, args, subclass === proxy ? target : subclass);
    },
  });
  Reflect.set(owner, name, proxy);
  keepConstructor(original, proxy);
}

/** So that `value.constructor === Class` still holds, and is no way round the proxy. */
export function keepConstructor(original: object, proxy: object): void {
  const prototype: unknown = Reflect.get(original, "prototype");
  if (prototype && Reflect.get(prototype, "constructor") === original) {
    Reflect.defineProperty(prototype, "constructor", { value: proxy });
  }
}
