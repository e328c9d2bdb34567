// A stand-in for Paddle.js. Its checkout is one button, which pays at the server
// that this script came from.
const standIn = new URL(document.currentScript.src).origin;
let environment = "production";

window.Paddle = {
  Environment: { set: (name) => (environment = name) },
  Initialize({ token, checkout }) {
    const transaction = new URLSearchParams(location.search).get("_ptxn");
    const button = Object.assign(document.createElement("button"), { id: "pay", textContent: "Pay" });
    button.onclick = async () => {
      await fetch(`${standIn}/pay?${new URLSearchParams({ transaction, token, environment })}`, {
        method: "POST",
        mode: "no-cors",
      });
      location.assign(checkout.settings.successUrl);
    };
    button.dataset.successUrl = checkout.settings.successUrl ?? "";
    document.body.append(button);
  },
};
