// Closed shadow roots, which the other world can neither find nor read.

/** @type {WeakRef<ShadowRoot>[]} */
const closedRoots = [];

wrap(Element.prototype, "attachShadow", (call) => {
  const root = call();
  if (root.mode === "closed") closedRoots.push(new WeakRef(root));
  return root;
});

hear("verify-ask-closed", () => {
  const boxes = new Set();
  for (const held of closedRoots) {
    const root = held.deref();
    if (!root?.isConnected) continue;
    // What is inside may reach beyond its host, or have a host with no box.
    const range = document.createRange();
    range.selectNodeContents(root);
    for (const part of [root.host, range, ...root.querySelectorAll("*")]) boxes.add(part.getBoundingClientRect());
  }
  tell("verify-closed", list(boxes));
});
