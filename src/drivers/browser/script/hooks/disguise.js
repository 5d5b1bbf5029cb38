// A page that could tell the gate from a person could work for the gate alone.

{
  const own = Object.getOwnPropertyDescriptor(Navigator.prototype, "webdriver");
  if (own?.get) {
    Object.defineProperty(Navigator.prototype, "webdriver", {
      ...own,
      get: new Proxy(own.get, { apply: () => false }),
    });
  }
}
