export default {test: {globalSetup: './setup.mjs', include: ['*.vitest.mjs']}};
