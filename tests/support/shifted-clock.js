// Loaded with `node --import`, it moves the process's clock by `SHIFT_MILLIS`.

const real = Date.now;
Date.now = () => real() + Number(process.env.SHIFT_MILLIS);
